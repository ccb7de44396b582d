"""Files that each release made, as stored in `tests/data`, are still known for rtau's own."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest

from rtau.files.output_lock import OutputLock, check, move
from rtau.files.provenance import Objection, is_own, objection_to_replacing

DATA = Path(__file__).parents[1] / "data"
MADE = [  # a stored folder, a file in it, and that file's input
    ("files_v2", "out/take.csv", "take.mp4"),
    ("files_v2", "out/take.events.csv", "take.mp4"),
    ("files_v2", "out/take.annotated.mp4", "take.mp4"),
    ("files_v2", "out/summary.csv", "out"),
    ("files_v2", "photos.csv", "photos"),
    ("files_v2", "labels.csv", "take.csv"),
    ("files_v2", "report.html", "out"),
    *[("files_v2", f"plot.{suffix}", "out/take.csv") for suffix in ("png", "jpg", "svg", "pdf")],
    ("files_v3", "take.csv", "take.mp4"),
    ("files_v3", "take.annotated.mp4", "take.mp4"),
    ("files_v3", "photos.csv", "photos"),
]
FROM_THE_VIDEO = [(release, name) for release, name, source in MADE if source == "take.mp4"]


@pytest.fixture
def folder(release, tmp_path):
    return shutil.copytree(DATA / release, tmp_path / release, copy_function=shutil.copy)


@pytest.mark.parametrize(("release", "name", "source"), MADE)
def test_a_stored_file_is_made_again(folder, name, source):
    with OutputLock(folder / name, folder / source) as lock:
        lock.write(b"again")
    assert is_own(folder / name, folder / source)


@pytest.mark.parametrize(("release", "name", "source"), MADE)
def test_a_stored_file_is_refused_once_it_is_edited(folder, name, source):
    content = bytearray((folder / name).read_bytes())
    content[len(content) // 2] ^= 1
    (folder / name).write_bytes(content)
    assert objection_to_replacing(folder / name, folder / source) is Objection.EDITED


@pytest.mark.parametrize(("release", "name", "source"), MADE)
def test_a_stored_file_is_refused_to_another_input(folder, name, source):
    (folder / "other.mp4").write_bytes(b"video")
    assert objection_to_replacing(folder / name, folder / "other.mp4") is Objection.OTHER_INPUT


@pytest.mark.parametrize(("release", "name", "source"), MADE)
def test_the_input_of_a_stored_file_may_move(folder, name, source):
    moved = (folder / source).rename(folder / f"moved{Path(source).suffix}")
    made = moved / "summary.csv" if name == "out/summary.csv" else folder / name
    assert is_own(made, moved)


@pytest.mark.parametrize(("release", "name"), FROM_THE_VIDEO)
def test_a_stored_file_is_refused_once_its_video_is_recorded_over(folder, name):
    (folder / "take.mp4").write_bytes(b"another recording")
    assert objection_to_replacing(folder / name, folder / "take.mp4") is Objection.RECORDED_OVER


@pytest.mark.parametrize(("release", "name"), FROM_THE_VIDEO)
def test_a_stored_file_can_be_moved(folder, name):
    moved = folder / "trials" / "p1" / Path(name).name
    move(folder / name, moved)
    assert is_own(moved, folder / "take.mp4")


@pytest.mark.parametrize("release", ["files_v2"])
def test_a_sealed_plot_is_made_again_from_a_table_that_was(folder):
    (folder / "out" / "take.csv").write_text("made again")
    check(folder / "plot.png", folder / "out" / "take.csv")


@pytest.mark.parametrize("release", ["files_v2", "files_v3"])
def test_the_table_of_a_folder_that_gained_an_image_is_made_again(folder):
    (folder / "photos" / "0.png").write_bytes(b"image")
    check(folder / "photos.csv", folder / "photos")


@pytest.fixture
def table_v1(tmp_path, monkeypatch):
    """Its sidecar names the video as the user typed it, from the folder that they were in."""
    monkeypatch.chdir(tmp_path)
    Path("talk.mp4").write_bytes(b"video")
    for name in ("table.csv", "table.csv.meta.json"):
        shutil.copy(DATA / "tables_v1" / name, name)
    return Path("table.csv")


def test_a_table_of_version_1_is_known_by_the_name_of_its_video(table_v1):
    assert is_own(table_v1, "talk.mp4")
    assert not is_own(table_v1, shutil.copy("talk.mp4", "other.mp4"))


def test_a_table_of_version_1_that_is_newer_than_its_sidecar_was_edited(table_v1):
    os.utime(table_v1, (time.time() + 5,) * 2)
    assert objection_to_replacing(table_v1, "talk.mp4") is Objection.EDITED


def test_a_table_of_version_1_can_be_moved(table_v1):
    move(table_v1, Path("p1", "table.csv"))
    assert is_own(Path("p1", "table.csv"), "talk.mp4")


def test_an_annotated_video_of_version_1_is_known_by_the_size_in_its_tables_sidecar(table_v1):
    sidecar = Path("table.csv.meta.json")
    receipt = {"companions": {".annotated.mp4": 5}}
    sidecar.write_text(json.dumps({**json.loads(sidecar.read_text()), "receipt": receipt}))
    video = Path("table.annotated.mp4")
    video.write_bytes(b"video")
    assert is_own(video, "talk.mp4")
    video.write_bytes(b"an edited video")
    assert objection_to_replacing(video, "talk.mp4") is Objection.EDITED
