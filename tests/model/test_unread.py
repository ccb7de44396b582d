"""The default model's large arrays stay in its file until they are needed."""

import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from rtau import Model, ModelError
from rtau.assets import DEFAULT_MODEL

WHAT_IS_LOADED = """
import sys, rtau
rtau.Estimator().close()
print(rtau.model.unread._kept.cache_info().currsize, "numba.np.arraymath" in sys.modules, "scipy.linalg" in sys.modules)
"""


def test_the_default_model_has_the_arrays_of_a_copy_that_is_read_whole(tmp_path):
    sent = pickle.loads(pickle.dumps(Model.load()))  # as to a worker
    copy = Model.load(shutil.copy(DEFAULT_MODEL, tmp_path))
    for part, whole_part in [(sent.backbone, copy.backbone), (sent.head_groups[0], copy.head_groups[0])]:
        np.testing.assert_equal(part.arrays(), whole_part.arrays())


def test_an_array_is_not_taken_from_a_file_that_has_been_replaced():
    anchor = Model.load().head_groups[0].anchor
    with pytest.raises(ModelError, match="replaced"):
        replace(anchor, checksum=anchor.checksum + 1).read()


def test_an_estimator_keeps_none_of_them_and_loads_its_kernels_without_the_compiler():
    run = [sys.executable, "-c", WHAT_IS_LOADED]
    subprocess.check_output(run)  # which compiles the kernels if need be
    assert subprocess.check_output(run, text=True).split() == ["0", "False", "False"]
