import shutil

import av
import cv2
import numpy as np
import pytest

import rtau
from rtau.errors import OutputError, SettingError
from rtau.estimator.settings import Settings
from rtau.files.output_lock import RefusedError
from rtau.pipeline.session import Session, with_look_ahead
from rtau.spans import Span
from rtau.tables.derived_files import outdated
from rtau.view.annotated import VideoOutput

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def ramp(ffmpeg, tmp_path_factory):
    """Grey frames, each 20 levels brighter than the last, with a gap and then a repeated time."""
    path = tmp_path_factory.mktemp("ramp") / "ramp.mkv"
    shades = "color=s=65x49:r=10:d=0.8,format=gray,geq=lum=20*N,setpts='N+15*gte(N,4)-gte(N,6)'"
    ffmpeg("-f", "lavfi", "-i", shades, "-fps_mode", "passthrough", "-c:v", "ffv1", path)
    return path


def read(path):
    """The time of each frame, and the shade of its picture."""
    with av.open(path) as container:
        assert container.streams.video[0].codec_context.name == "h264"
        shown = [
            (frame.time, frame.to_ndarray(format="bgr24")[200:300, 200:300].mean()) for frame in container.decode()
        ]
    return [list(column) for column in zip(*shown, strict=True)]


def test_each_frame_keeps_its_picture_and_its_time(ramp, tmp_path):
    table = rtau.process(ramp, outputs=[VideoOutput(tmp_path / "a.mp4", ramp)])
    times, shades = read(tmp_path / "a.mp4")
    assert times == pytest.approx([0, 0.1, 0.2, 0.3, 1.9, 2, 2, 2.1], abs=1e-4)
    assert times == pytest.approx(table["timestamp"].tolist(), abs=1e-4)
    assert shades == pytest.approx(range(0, 160, 20), abs=4)


def test_a_range_of_seconds_gets_its_own_frames(ramp, tmp_path):
    list(Session(ramp, with_look_ahead(Settings.of()), [VideoOutput(tmp_path / "a.mp4", ramp)], span=Span(0.15, 1.95)))
    times, shades = read(tmp_path / "a.mp4")
    assert times == pytest.approx([0.2, 0.3, 1.9], abs=1e-3)
    assert shades == pytest.approx([40, 60, 80], abs=4)


def test_images_of_any_size_get_a_second_each_and_a_bad_one_gets_one_warning(tmp_path, caplog):
    cv2.imwrite(tmp_path / "1.png", np.full((40, 60, 3), 50, np.uint8))
    (tmp_path / "2.png").write_text("no image")
    cv2.imwrite(tmp_path / "3.png", np.full((90, 90, 3), 150, np.uint8))
    rtau.process(tmp_path, outputs=[VideoOutput(tmp_path / "a.mp4", tmp_path)])
    times, shades = read(tmp_path / "a.mp4")
    assert times == [0, 1]
    assert shades == pytest.approx([50, 150], abs=4)
    assert caplog.text.count("2.png") == 1


def test_a_run_that_stops_early_leaves_the_earlier_video(ramp, tmp_path):
    (tmp_path / "a.mp4").write_text("earlier")
    for result in rtau.stream(ramp, outputs=[VideoOutput(tmp_path / "a.mp4", ramp, overwrite=True)]):
        if result.frame == 6:
            break
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_disk_that_fills_gets_one_line_and_leaves_nothing(ramp, tmp_path):
    resource = pytest.importorskip("resource")
    session = Session(ramp, Settings.of(), [VideoOutput(tmp_path / "a.mp4", ramp)])
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OutputError, match=r"cannot write .*a\.mp4: File too large"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, before[1]))
        try:
            list(session)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert not list(tmp_path.iterdir())


def test_the_video_names_rtau_and_no_path(ramp, tmp_path):
    rtau.process(ramp, outputs=[VideoOutput(tmp_path / "a.mp4", ramp)])
    with av.open(tmp_path / "a.mp4") as container:
        assert f"rtau {rtau.__version__}" in container.metadata["comment"]
    assert b"ramp" not in (tmp_path / "a.mp4").read_bytes()


def test_the_video_is_kept_and_outdated_when_its_table_is_made_with_other_settings(ramp, tmp_path):
    table = tmp_path / "t.csv"
    video = tmp_path / "t.annotated.mp4"
    rtau.process(ramp, outputs=[rtau.TableOutput(table), VideoOutput(video, ramp)])
    assert outdated(table) == []
    rtau.process(ramp, outputs=[rtau.TableOutput(table)], include="sides")
    assert outdated(table) == [video]


def test_the_video_of_a_recording_that_is_gone_is_not_replaced(ramp, clip, tmp_path):
    take = shutil.copy(ramp, tmp_path / "take.mkv")
    rtau.process(take, outputs=[VideoOutput(tmp_path / "a.mp4", take)])
    shutil.copy(clip, take)
    with pytest.raises(RefusedError, match=r"a\.mp4"):
        rtau.process(take, outputs=[VideoOutput(tmp_path / "a.mp4", take)])


def test_the_source_is_not_replaced(clip):
    with pytest.raises(SettingError, match=clip.name):
        VideoOutput(clip, clip).open(rtau.Run(("AU12",), "", str(clip)))


def test_another_format_is_refused(clip, tmp_path):
    with pytest.raises(SettingError, match=r"a\.avi"):
        VideoOutput(tmp_path / "a.avi", clip)


def test_a_camera_is_refused(tmp_path):
    with pytest.raises(SettingError, match="camera 99"):
        VideoOutput(tmp_path / "a.mp4", "99").open(rtau.Run(("AU12",), "", "camera 99"))


def test_frames_that_are_too_large_to_hold_are_decoded_again(ramp, tmp_path, monkeypatch):
    monkeypatch.setattr("rtau.view.annotated.MAX_HELD_BYTES", 3 * 65 * 49 * 3)
    rtau.process(ramp, outputs=[VideoOutput(tmp_path / "a.mp4", ramp)])
    assert read(tmp_path / "a.mp4")[1] == pytest.approx(range(0, 160, 20), abs=4)


def test_each_frame_keeps_its_picture_after_a_refit(ramp, tmp_path):
    rtau.process(ramp, outputs=[VideoOutput(tmp_path / "a.mp4", ramp)], refit=True)
    assert read(tmp_path / "a.mp4")[1] == pytest.approx(range(0, 160, 20), abs=4)
