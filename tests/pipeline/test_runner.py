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


def test_callbacks_get_every_result_and_event(short, tmp_path):
    runner = rtau.Runner(short, pace=False, outputs=[rtau.TableOutput(tmp_path / "t.csv")])
    results, events, smiled = [], [], []
    runner.on_result(results.append)
    runner.on_event(events.append)
    runner.when("AU12", above=2, for_ms=300)(smiled.append)
    assert runner.latest() is None
    with runner:
        assert runner.wait()
    assert runner.latest() is results[-1] and not runner.running
    assert [result.faces[0].aus["AU12"] for result in results] == read_table(tmp_path / "t.csv")["AU12_r"].tolist()
    assert ("AU12", "onset") in [(event.name, event.kind) for event in events]
    assert smiled == []  # the smile was there from the start


def test_a_slow_loop_gets_the_newest_result_and_no_backlog(short):
    go, seen = threading.Event(), []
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
    assert result.faces[0].aus["AU12"] > 2.5 and camera.released and not runner.running


async def drain(runner):
    async for _ in runner:
        pass


@pytest.mark.parametrize(
    "ask",
    [rtau.Runner.wait, rtau.Runner.latest, rtau.Runner.close, list, lambda runner: asyncio.run(drain(runner))],
    ids=["wait", "latest", "close", "for", "async for"],
)
def test_a_callback_s_exception_ends_the_run_and_reaches_the_caller_once(short, ask):
    runner = rtau.Runner(short)
    runner.on_result(lambda result: 1 / 0)
    with runner:
        until(lambda: not runner.running)
        with pytest.raises(ZeroDivisionError):
            ask(runner)


def test_calibrating_changes_later_readings_and_closing_finishes_a_camera_s_table(camera, tmp_path):
    threads = set(threading.enumerate())
    with rtau.Runner(0, outputs=[rtau.TableOutput(tmp_path / "t.csv")]) as runner:
        before = until(runner.latest).faces[0].aus["AU12"]
        assert not runner.wait(0.01)
        runner.calibrate(0.3)
        assert runner.calibrating
        until(lambda: not runner.calibrating and runner.latest().faces[0].aus["AU12"] < before - 0.5)
    assert read_table(tmp_path / "t.csv").attrs["finished"] and camera.released
    assert set(threading.enumerate()) <= threads


def test_a_callback_may_close_the_runner_and_a_file_stopped_early_is_unfinished(short, tmp_path):
    runner = rtau.Runner(short, pace=False, outputs=[rtau.TableOutput(tmp_path / "t.csv", live=True)])
    runner.on_result(lambda result: result.frame == 3 and runner.close())
    with runner:
        runner.wait()
    table = read_table(tmp_path / "t.csv")
    assert len(table) == 3 and table.attrs["finished"] is False


def test_misuse_is_named_at_the_call(short):
    runner = rtau.Runner(short)
    with pytest.raises(rtau.SettingError, match="no output or column 'AU99'"):
        runner.when("AU99", above=2)
    with pytest.raises(rtau.SettingError, match="use async for"):
        runner.on_result(drain)
    with pytest.raises(rtau.SettingError, match="has not started"):
        runner.wait()
    with pytest.raises(rtau.InputError, match="camera 99"):
        rtau.Runner(99).start()
