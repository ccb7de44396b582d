"""`--openface`, against OpenFace's own header and a reader of its tables that was written elsewhere."""

import exploface
import numpy as np
import pytest
from click.testing import CliRunner

import rtau
from rtau.assets import SAMPLE_CLIP
from rtau.cli import main
from rtau.tables.reader import read_table

pytestmark = pytest.mark.slow

NUMBERS = "01 02 04 05 06 07 09 10 12 14 15 17 20 23 25 26 28 45".split()  # noqa: SIM905
HEADER = [  # OpenFace 2.2's, without eye_lmk_* and p_*
    *["frame", "face_id", "timestamp", "confidence", "success"],
    *["gaze_0_x", "gaze_0_y", "gaze_0_z", "gaze_1_x", "gaze_1_y", "gaze_1_z", "gaze_angle_x", "gaze_angle_y"],
    *["pose_Tx", "pose_Ty", "pose_Tz", "pose_Rx", "pose_Ry", "pose_Rz"],
    *[f"{axis}_{point}" for axis in "xyXYZ" for point in range(68)],
    *[f"AU{number}_r" for number in NUMBERS if number != "28"],
    *[f"AU{number}_c" for number in NUMBERS],
]


@pytest.fixture(scope="module")
def video(ffmpeg, tmp_path_factory):
    """At 10 fps: half a second of shut eyes, half a second of black, and a second of a broad smile."""
    path = tmp_path_factory.mktemp("openface") / "in.mp4"
    cut = "select='between(n,35,44)+between(n,330,339)',setpts=N/10/TB,drawbox=c=black:t=fill:enable='between(n,5,9)'"
    ffmpeg("-t", 15, "-i", SAMPLE_CLIP, "-vf", cut, "-r", 10, "-preset", "veryfast", path)
    return path


@pytest.fixture(scope="module")
def written(video):
    path = video.with_suffix(".csv")
    assert CliRunner().invoke(main, ["process", str(video), "-o", str(path), "--openface"]).exit_code == 0
    return path


def test_the_columns_are_openfaces_in_its_order_and_no_cell_is_empty(written):
    table = exploface.get_feature_time_series(written)
    assert list(table) == HEADER
    assert np.isfinite(table.to_numpy(float)).all()
    assert (table.loc[5:9, "confidence":] == 0).all(axis=None)
    assert (table.loc[:4, "gaze_0_z"] == 0).all()
    assert (table.loc[12:, "gaze_0_z"] < -0.8).all()


def test_exploface_finds_the_shut_eyes_and_the_smile(written):
    found = exploface.get_detections(exploface.get_feature_time_series(written)).set_index("feature")
    assert found.loc["AU45"].tolist() == [0, 0.4]
    assert found.loc[["AU12"]].iloc[-1].tolist() == pytest.approx([1, 1.9], abs=0.25)
    assert exploface.get_statistics(written).loc["AU25", "nr_detections"] == 1
    assert exploface.get_info(written)["duration"] == pytest.approx(1.9)


def test_the_values_are_those_of_the_channels_and_further_ones_come_last(video, written, tmp_path):
    plain = rtau.process(video, include="all", outputs=[rtau.TableOutput(tmp_path / "all.csv", openface=True)])
    np.testing.assert_array_equal(read_table(written), plain[HEADER])
    everything = list(exploface.get_feature_time_series(tmp_path / "all.csv"))
    assert everything[: len(HEADER)] == HEADER
    assert sorted(everything) == sorted(plain)
