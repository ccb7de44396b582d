import json
import pickle
import shutil

import pytest

from rtau.errors import OutputError, SettingError
from rtau.files.output_lock import DivertedError, OutputLock, RefusedError, check, claim_folder

pytestmark = pytest.mark.filterwarnings("error")
NAMES = ["plot.png", "plot.svg", "plot.pdf", "page.html", "clip.mp4", "model.npz", "labels.csv"]


@pytest.fixture
def source(tmp_path):
    (tmp_path / "study" / "A").mkdir(parents=True)
    (path := tmp_path / "study" / "A" / "task.mp4").write_bytes(b"the first person")
    return path


def make(path, source, content=b"result", **options):
    with OutputLock(path, source, **options) as claim:
        claim.write(content)
    return path


@pytest.mark.parametrize("name", NAMES)
def test_only_an_unchanged_file_of_the_same_input_is_replaced(tmp_path, source, name):
    path = make(tmp_path / name, source)
    source.write_bytes(b"the first person, for longer")
    assert make(path, source, b"second").read_bytes().startswith(b"second")

    (other := tmp_path / "task.mp4").write_bytes(b"someone else")
    for given in (other, None, "camera 0"):
        with pytest.raises(RefusedError, match=f"{name} was made from another input.*--overwrite"):
            make(path, given)
    path.write_bytes(path.read_bytes().replace(b"second", b"edited"))
    with pytest.raises(RefusedError, match="was changed"):
        make(path, source)
    assert path.read_bytes().startswith(b"edited")
    assert make(path, other, b"forced", overwrite=True).read_bytes().startswith(b"forced")
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("name", [*NAMES, "labels.csv.meta.json"])
def test_a_users_own_file_is_refused(tmp_path, source, name):
    (tmp_path / name).write_bytes(b"mine")
    with pytest.raises(RefusedError, match=name) as caught:
        check(tmp_path / name.removesuffix(".meta.json"), source)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)  # as from a worker


def test_the_source_is_not_replaced_even_with_overwrite(source):
    with pytest.raises(SettingError, match="is an input"):
        make(source, source, overwrite=True)


def test_an_input_may_move_alone_or_with_its_results_but_a_twin_is_another(tmp_path, source):
    make(tmp_path / "study" / "out" / "t.csv", source)
    shutil.copytree(tmp_path / "study", tmp_path / "copy")
    check(tmp_path / "copy" / "out" / "t.csv", tmp_path / "copy" / "A" / "task.mp4")
    twin = shutil.copy2(source, tmp_path / "twin.mp4")
    with pytest.raises(RefusedError):
        check(tmp_path / "study" / "out" / "t.csv", twin)
    source.unlink()
    check(tmp_path / "study" / "out" / "t.csv", twin)


def test_a_file_that_appears_during_the_work_stays_and_so_does_the_work(tmp_path, source):
    with OutputLock(tmp_path / "t.csv", source) as claim:
        (tmp_path / "t.csv").write_bytes(b"mine")
        with pytest.raises(DivertedError, match=r"kept as .*t\.kept-1\.csv"):
            claim.write(b"result")
    assert [(tmp_path / name).read_bytes() for name in ("t.csv", "t.kept-1.csv")] == [b"mine", b"result"]


def test_two_runs_share_neither_a_file_nor_a_folder(tmp_path, source):
    with claim_folder(tmp_path), OutputLock(tmp_path / "t.csv", source):
        with pytest.raises(OutputError, match="another run"):
            OutputLock(tmp_path / "t.csv", source, overwrite=True)
        with pytest.raises(OutputError, match="another run"), claim_folder(tmp_path, 0):
            pass
    with claim_folder(tmp_path):
        make(tmp_path / "t.csv", source)


def test_stale_drafts_are_cleared_and_those_in_use_are_not(tmp_path, source):
    with OutputLock(tmp_path / "running.csv", source) as running:
        for name in (".rtau-0123456789ab.csv", ".rtau-ba9876543210.lock", ".rtau-notes.txt"):
            (tmp_path / name).write_bytes(b"left")
        make(tmp_path / "t.csv", source)
        assert running.draft.exists()
    assert [path.name for path in tmp_path.glob(".*")] == [".rtau-notes.txt"]


def test_an_annotated_video_of_version_1_is_known_by_its_tables_receipt(tmp_path, source):
    receipt = {"companions": {".annotated.mp4": 5}}
    sidecar = {"format_version": 1, "rtau_version": "0.1.0", "source": str(source), "receipt": receipt}
    (tmp_path / "task.csv.meta.json").write_text(json.dumps(sidecar))
    (video := tmp_path / "task.annotated.mp4").write_bytes(b"video")
    check(video, source)
    video.write_bytes(b"an edited video")
    with pytest.raises(RefusedError, match="was changed"):
        check(video, source)
