"""Tiny videos, and the command run in an empty folder."""

import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from rtau.assets import SAMPLE_CLIP
from rtau.batch import run
from rtau.batch.work import in_this_process
from rtau.cli import main


@pytest.fixture(scope="session")
def tiny(clip, ffmpeg, tmp_path_factory):
    """2 frames of a face at 320x180."""
    path = tmp_path_factory.mktemp("tiny") / "tiny.mp4"
    ffmpeg("-i", clip, "-frames:v", 2, "-s", "320x180", "-crf", 12, path)
    return path


@pytest.fixture(scope="session")
def takes(clip, ffmpeg, tmp_path_factory):
    """Three different videos, each of 3 frames at 2 a second, with a wider smile than the one before."""
    paths = [tmp_path_factory.mktemp("take") / "take.mp4" for _ in range(3)]
    for path, first in zip(paths, (0, 40, 75), strict=True):
        three_frames = f"select='gte(n,{first})*not(mod(n,5))',setpts=N/2/TB"
        ffmpeg("-i", clip, "-vf", three_frames, "-r", 2, "-frames:v", 3, "-s", "320x180", "-crf", 12, path)
    return paths


@pytest.fixture(scope="session")
def faceless(ffmpeg, tmp_path_factory):
    """3 black frames."""
    path = tmp_path_factory.mktemp("faceless") / "black.mp4"
    ffmpeg("-f", "lavfi", "-i", "color=black:s=160x120:r=25:d=0.12", path)
    return path


@pytest.fixture(scope="session")
def cut_off(brief, ffmpeg, tmp_path_factory):
    """The first half of the bytes of `brief`."""
    path = tmp_path_factory.mktemp("cut") / "cut.mkv"
    ffmpeg("-i", brief, "-c:v", "mjpeg", path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    return path


@pytest.fixture(scope="session")
def brief(clip, ffmpeg, tmp_path_factory):
    """`clip` at 3 frames a second: 9 frames that go from rest to a smile."""
    path = tmp_path_factory.mktemp("brief") / "brief.mp4"
    ffmpeg("-i", clip, "-vf", "fps=3", "-s", "480x270", "-crf", 12, path)
    return path


@pytest.fixture(scope="session")
def grin(ffmpeg, tmp_path_factory):
    """At 4 frames a second: the bundled clip's calmest face until 1 s, and then its broad smile until 2.5 s."""
    path = tmp_path_factory.mktemp("grin") / "grin.mp4"
    held = "select='eq(n,231)+eq(n,339)',loop=4:1:0,tpad=stop=5:stop_mode=clone,setpts=N/4/TB"
    ffmpeg("-i", SAMPLE_CLIP, "-vf", held, "-r", 4, "-s", "480x270", "-crf", 12, path)
    return path


@pytest.fixture(scope="session")
def endless(tiny, ffmpeg, tmp_path_factory):
    """More frames than any test waits for."""
    path = tmp_path_factory.mktemp("endless") / "endless.mp4"
    ffmpeg("-i", tiny, "-vf", "loop=19:2", "-preset", "ultrafast", "-crf", 30, path.with_name("part.mp4"))
    ffmpeg("-stream_loop", 1500, "-i", path.with_name("part.mp4"), "-c", "copy", path)
    return path


@pytest.fixture
def put(tiny, tmp_path, monkeypatch):
    """Copies a file, by default `tiny`, to each name in the test's own working folder."""
    monkeypatch.chdir(tmp_path)

    def copy(*names, source=tiny):
        for name in map(Path, names):
            name.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, name)

    return copy


@pytest.fixture
def process(put, monkeypatch):
    """Runs `rtau process`. Workers are slow to start, so they are spawned only if --jobs asks for them."""
    choose = run.choose_executor

    def invoke(*arguments, status=0):
        spawning = {"--jobs", "--scheduler"} & set(arguments)
        monkeypatch.setattr(run, "choose_executor", choose if spawning else lambda *_: in_this_process)
        result = CliRunner().invoke(main, ["process", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture(scope="session")
def file_states():
    """Each file under a folder, with what changes when it is written again."""

    def of(folder, pattern="*"):
        files = filter(Path.is_file, Path(folder).rglob(pattern))
        return {file.relative_to(folder).as_posix(): (file.stat().st_ino, file.stat().st_mtime_ns) for file in files}

    return of
