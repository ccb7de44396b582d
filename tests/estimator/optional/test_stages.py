"""Which optional stages run."""

import subprocess
import sys

import pytest

from rtau.channels import OPTIONS
from rtau.estimator.optional import STAGES
from tests.rig import read_picture

FIELDS = {"gaze": "gaze", "position": "position", "landmarks": "points", "shapes": "shapes"}  # of `Face`, by option


def test_every_stage_belongs_to_an_option():
    assert set(STAGES) <= set(OPTIONS)


@pytest.mark.parametrize("option", [None, *FIELDS])
def test_a_channel_is_none_unless_it_is_included(pictures, option):
    face = read_picture(pictures["smile"], include=option)
    assert [name for name, field in FIELDS.items() if getattr(face, field) is not None] == ([option] if option else [])


@pytest.mark.slow
def test_the_stages_come_with_the_estimator_so_that_a_bundler_finds_them():
    program = "import sys, rtau.estimator.estimator; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert {stage.__module__ for stage in STAGES.values()} <= set(modules)
