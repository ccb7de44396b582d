"""A runner's life: its callbacks, its loops, its errors and its end."""

import asyncio
import threading

import pytest

import rtau
from rtau.tables.reader import read_table
from tests.rig import Camera, until


@pytest.fixture(scope="module")
def short(clip, ffmpeg, tmp_path_factory):
    """12 frames of a smile, over 0.4 s."""
    path = tmp_path_factory.mktemp("short") / "short.mp4"
    ffmpeg("-i", clip, "-vf", "trim=start_frame=78,setpts=N/30/TB", "-r", 30, path)
    return path


@pytest.fixture
def camera(monkeypatch, pictures):
    return Camera(monkeypatch, pictures["smile"])


def test_a_callback_gets_every_result(short, tmp_path):
    runner = rtau.Runner(short, pace=False, outputs=[rtau.TableOutput(tmp_path / "t.csv")])
    smiles = []
    runner.on_result(lambda result: smiles.append(result.faces[0].aus["AU12"]))
    with runner:
        runner.wait()
    assert smiles == read_table(tmp_path / "t.csv")["AU12_r"].tolist()


def test_a_callback_gets_the_events(short):
    runner = rtau.Runner(short, pace=False)
    events = []
    runner.on_event(events.append)
    with runner:
        runner.wait()
    assert ("AU12", "onset") in [(event.name, event.kind) for event in events]


def test_when_does_not_fire_for_a_smile_that_was_there_from_the_start(short):
    runner = rtau.Runner(short, pace=False)
    smiled = []
    runner.when("AU12", above=2, for_ms=300)(smiled.append)
    with runner:
        runner.wait()
    assert smiled == []


def test_latest_is_none_before_the_start_and_the_last_result_after_the_end(short):
    runner = rtau.Runner(short, pace=False)
    assert runner.latest() is None
    with runner:
        assert runner.wait()
    assert not runner.running
    assert runner.latest().frame == 12


def test_a_slow_loop_gets_the_newest_result_and_no_backlog(short):
    go = threading.Event()
    seen = []
    runner = rtau.Runner(short, pace=False)
    runner.on_result(lambda result: go.wait(120))
    with runner:
        for result in runner:
            seen.append(result.frame)
            go.set()
            runner.wait()
    assert seen == [1, 12]


def test_async_for_leaves_the_event_loop_free_and_closes_the_camera(camera):
    async def main():
        other = asyncio.create_task(asyncio.sleep(0))
        async with rtau.Runner(0) as runner:
            async for result in runner:
                if result.frame > 2:
                    assert other.done()
                    break
        return result, runner

    result, runner = asyncio.run(main())
    assert result.faces[0].aus["AU12"] > 2.5
    assert camera.released
    assert not runner.running


async def drain(runner):
    async for _ in runner:
        pass


@pytest.mark.parametrize(
    "ask",
    [rtau.Runner.wait, rtau.Runner.latest, rtau.Runner.close, list, lambda runner: asyncio.run(drain(runner))],
    ids=["wait", "latest", "close", "for", "async for"],
)
def test_a_callbacks_exception_ends_the_run_and_reaches_the_caller_once(short, ask):
    runner = rtau.Runner(short)
    runner.on_result(lambda result: 1 / 0)
    with runner:
        until(lambda: not runner.running)
        with pytest.raises(ZeroDivisionError):
            ask(runner)


def test_calibrating_changes_later_readings(camera):
    with rtau.Runner(0) as runner:
        smile_before = until(runner.latest).faces[0].aus["AU12"]
        runner.calibrate(0.3)
        assert runner.calibrating
        until(lambda: not runner.calibrating)
        until(lambda: runner.latest().faces[0].aus["AU12"] < smile_before - 0.5)


def test_waiting_for_a_camera_times_out(camera):
    with rtau.Runner(0) as runner:
        assert not runner.wait(0.01)


def test_closing_finishes_a_cameras_table_and_lets_go_of_everything(camera, tmp_path):
    threads_before = set(threading.enumerate())
    with rtau.Runner(0, outputs=[rtau.TableOutput(tmp_path / "t.csv")]) as runner:
        until(runner.latest)
    assert read_table(tmp_path / "t.csv").attrs["finished"]
    assert camera.released
    assert set(threading.enumerate()) <= threads_before


def test_a_callback_may_close_the_runner_and_a_file_stopped_early_is_unfinished(short, tmp_path):
    runner = rtau.Runner(short, pace=False, outputs=[rtau.TableOutput(tmp_path / "t.csv", live=True)])

    @runner.on_result
    def close_at_frame_3(result):
        if result.frame == 3:
            runner.close()

    with runner:
        runner.wait()
    table = read_table(tmp_path / "t.csv")
    assert len(table) == 3
    assert table.attrs["finished"] is False


def test_a_coroutine_is_refused_as_a_callback():
    with pytest.raises(rtau.SettingError, match="async for"):
        rtau.Runner().on_result(drain)


def test_waiting_before_the_start_is_refused():
    with pytest.raises(rtau.SettingError, match=r"start\(\)"):
        rtau.Runner().wait()


def test_a_source_that_cannot_be_opened_fails_the_start():
    with pytest.raises(rtau.InputError, match="camera 99"):
        rtau.Runner(99).start()


def test_a_runner_saves_its_calibration_once_that_is_taken(monkeypatch, pictures, tmp_path):
    Camera(monkeypatch, pictures["rest"])
    with rtau.Runner(0) as runner:
        with pytest.raises(rtau.BaselineError):
            runner.save_calibration(tmp_path / "me.npz")
        runner.calibrate(0.3)
        runner.save_calibration(tmp_path / "me.npz")
    runner.save_calibration(tmp_path / "again.npz")
    assert (tmp_path / "again.npz").read_bytes() == (tmp_path / "me.npz").read_bytes()
    calibrated = rtau.read(pictures["rest"], neutral=tmp_path / "me.npz")[0]
    assert calibrated.aus["AU12"] < rtau.read(pictures["rest"])[0].aus["AU12"] - 0.3
