"""Settings in a TOML file, for Python and for the commands."""

import inspect
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import rtau
from rtau.cli import main
from rtau.estimator.config import _KINDS, read_config

STORED = Path(__file__).parents[1] / "data"
MINE = """
model = "files/taught.npz"
neutral = "files/me.npz"
include = ["pointer"]
pointer_gain = 2
smooth_ms = 80
roi = [0, 0, 640, 360]

[triggers]
"grin ☺" = "AU12 > 2 for 100ms by face 0"
"""


@pytest.fixture
def config(tmp_path):
    """A user's file, with what it names, in a folder that is not the current one."""
    (tmp_path / "files").mkdir()
    shutil.copy(STORED / "model_v3.npz", tmp_path / "files" / "taught.npz")
    shutil.copy(STORED / "resting_face3.npz", tmp_path / "files" / "me.npz")
    path = tmp_path / "me.toml"
    path.write_text(MINE, encoding="utf-8")
    return path


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def test_a_command_and_python_read_alike_with_one_file(config, clip, tmp_path):
    assert run("process", clip, "-o", tmp_path / "out.csv", "--config", config).exit_code == 0
    table = rtau.process(clip, config=config)
    pd.testing.assert_frame_equal(table, pd.read_csv(tmp_path / "out.csv"))
    sidecar = json.loads((tmp_path / "out.csv.meta.json").read_text(encoding="utf-8"))
    assert sidecar["model_hash"] == rtau.Model.load(STORED / "model_v3.npz").hash
    assert sidecar["settings"]["neutral"].startswith("profile")
    assert sidecar["settings"]["triggers"] == ["grin ☺: AU12 > 2 for 100ms by face 0"]
    assert (sidecar["settings"]["smooth_ms"], sidecar["settings"]["pointer_gain"]) == (80, 2)


def test_an_argument_overrides_the_file_even_if_it_is_the_default(config, clip, tmp_path):
    with rtau.Estimator(None, config=config, smooth_ms=50, neutral=None) as estimator:
        assert (estimator.settings.smooth_ms, estimator.neutral) == (50, None)
        assert estimator.names == tuple(rtau.AU_NAMES)
        assert estimator.settings.pointer_gain == 2
    run("live", clip, "--no-window", "--duration", 0.2, "-o", tmp_path / "out.csv", "--config", config, "--smooth", 50)
    settings = json.loads((tmp_path / "out.csv.meta.json").read_text(encoding="utf-8"))["settings"]
    assert (settings["smooth_ms"], settings["pointer_gain"]) == (50, 2)


def test_calibrate_can_write_the_profile_that_the_file_names(config, pictures, clip, tmp_path):
    profile = tmp_path / "files" / "me.npz"
    profile.unlink()
    done = run("calibrate", clip, "--seconds", "0-0.3", "-o", profile, "--config", config)
    assert (done.exit_code, "does not use" in done.output) == (0, False)
    assert len(rtau.read(pictures["smile"], config=config)) == 1


def test_a_file_from_windows_reads_the_same(config):
    expected = read_config(config)
    config.write_text(MINE, encoding="utf-8-sig", newline="\r\n")
    assert read_config(config) == expected


def test_the_file_has_a_key_for_every_setting():
    assert set(_KINDS) == set(inspect.signature(rtau.Estimator).parameters) - {"config", "color"}


@pytest.mark.parametrize(
    ("text", "error", "fact"),
    [
        ("faces = 2", rtau.SettingError, "`max_faces`"),
        ('profile = "me.npz"', rtau.SettingError, "`neutral`"),
        ('mirrored = "false"', rtau.SettingError, "mirrored"),
        ("max_faces = true", rtau.SettingError, "max_faces"),
        ("max_faces = 99", rtau.SettingError, "99"),
        ('[people]\nAnn = "left"\nsmooth_ms = 0', rtau.SettingError, "smooth_ms"),
        ('model = "files\\new.npz"', rtau.SettingError, "slashes"),
        ("smooth_ms = 1\nmodel = “a.npz”", rtau.InputError, "line 2"),
        ("#" * 2**21, rtau.InputError, "limit"),
    ],
    ids=range(9),
)
def test_a_mistake_in_the_file_is_named(tmp_path, text, error, fact):
    path = tmp_path / "me.toml"
    path.write_text(text, encoding="utf-8")
    with pytest.raises(error, match=fact):
        rtau.Runner(0, config=path)
