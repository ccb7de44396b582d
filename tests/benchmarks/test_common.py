"""How the benchmarks print a figure."""

import pytest

from benchmarks.common import show


@pytest.mark.parametrize(
    ("target", "last_word"),
    [
        ({}, "0.500"),
        ({"at_least": 0.5}, "met"),
        ({"at_least": 0.6}, "MISSED"),
        ({"at_most": 0.5}, "met"),
        ({"at_most": 0}, "MISSED"),
    ],
)
def test_a_figure_is_judged_by_its_target(capsys, target, last_word):
    show("a half", 0.5, **target)
    assert capsys.readouterr().out.split()[-1] == last_word
