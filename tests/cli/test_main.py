import json
import os
import subprocess
import sys

import pytest

PRINT_BLAS_THREADS = """
from threadpoolctl import threadpool_info
from rtau.cli import main

main(["live", "--help"], standalone_mode=False)
print([library["num_threads"] for library in threadpool_info() if library["internal_api"] == "openblas"])
"""


@pytest.mark.slow
def test_a_command_that_does_not_train_starts_no_blas_threads():
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    printed = subprocess.check_output([sys.executable, "-c", PRINT_BLAS_THREADS], env=environment, text=True)
    threads = json.loads(printed.splitlines()[-1])
    if not threads:
        pytest.skip("this NumPy does not use OpenBLAS")
    assert set(threads) == {1}
