"""The benchmark of training time."""

import pytest
from click.testing import CliRunner

from benchmarks import training


@pytest.mark.slow
def test_videos_are_repeated_without_their_labels_to_reach_the_larger_size(five_smilers):
    arguments = [str(five_smilers), "--frames", "90", "540", "--repeats", "1"]
    result = CliRunner().invoke(training.main, arguments, catch_exceptions=False)
    small, large, ratio = result.stdout.splitlines()
    assert small.startswith("90 frames, 18 labelled")
    assert large.startswith("540 frames, 90 labelled")
    assert ratio.startswith("6.0 ")
