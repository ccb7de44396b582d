"""Rerunning what rtau 0.1 and 0.2 wrote, and a stored study with an index."""

import shutil
from pathlib import Path

import pytest

import rtau
from tests.batch.studies import DATA, counts, left_out, manifest, notice_codes, sidecar, summary

pytestmark = pytest.mark.slow

VERSION_1_ROWS = ("p1/talk.mp4,007,calm,10,11.4", "p1/talk.mp4,007,joke,13.5,15", "talk.mp4,P02,calm,1.5,4")
BOTH_MANIFESTS = ("--manifest", "first wave.csv", "--manifest", "second.csv", "--baseline", "calm")


@pytest.fixture
def stored(put):
    """Copies a folder of `tests/data` into the working folder."""

    def copy(name, to="."):
        shutil.copytree(DATA / name, to, dirs_exist_ok=True)
        for path in Path(to).rglob("*.json"):  # a checkout does not keep the order in which they were written
            path.touch()

    return copy


def test_a_table_of_0_1_is_made_again_and_not_refused(process, put, stored):
    stored("batch_v1")
    put("a.mp4")
    process("a.mp4", "-o", "a.csv")
    assert sidecar("a.csv")["rtau_version"] == rtau.__version__


def test_a_study_of_0_1_keeps_its_rows_without_its_videos(process, stored):
    stored("study_v1", to="out")
    for _ in range(2):
        process(*manifest(*VERSION_1_ROWS), status=1)
        assert summary("frames", "status") == [[5, "ok"], [5, "ok"], [8, "ok"]]
        assert Path("out/combined.csv").read_text() == (DATA / "study_v1/combined.csv").read_text()


def test_the_tables_of_a_study_of_0_1_take_todays_names_and_are_made_again(process, put, stored):
    stored("study_v1", to="out")
    put("talk.mp4", source=rtau.assets.SAMPLE_CLIP)
    assert counts(process(*manifest(*VERSION_1_ROWS), status=1)) == [1, 0, 2]
    assert sidecar("out/trials/P02_calm_talk_1.5-4.csv")["rtau_version"] == rtau.__version__
    assert not Path("out/trials/p1").exists()
    assert left_out() == []


def test_a_study_of_0_2_reruns_as_a_fresh_one(process, stored):
    """Two of its subjects share seconds of one video, so one of them needs a region now."""
    stored("study_v2")
    assert "roi" in process(*BOTH_MANIFESTS, "-o", "results", status=1).stderr
    assert "P03" in rtau.Study.load("results").trials.subject.tolist()
    header, row = Path("second.csv").read_text().splitlines()
    Path("second.csv").write_text(f"{header},roi\n{row},0 0 9999 9999\n")
    process(*BOTH_MANIFESTS, "-o", "results", status=1)
    process(*BOTH_MANIFESTS, "-o", "fresh", status=1)
    for name in ("summary.csv", "combined.csv", "events.csv"):
        assert Path("results", name).read_text() == Path("fresh", name).read_text()
    assert left_out("results") == ["007_dropped_talk_1-1.3.csv"]


@pytest.mark.parametrize(("given", "omitted"), [("first wave.csv", "second.csv"), ("second.csv", "first wave.csv")])
def test_a_study_of_0_2_that_two_manifests_made_asks_for_both(process, stored, given, omitted):
    stored("study_v2")
    assert omitted in process("--manifest", given, "-o", "results", status=1).stderr
    assert not Path("results/rtau-index.json").exists()


def test_a_plain_folder_of_0_2_reruns(process, stored):
    stored("folder_v2")
    assert counts(process("videos", "-o", "tables", status=1)) == [2, 0, 1]
    assert notice_codes("tables") == [["no-face"], ["failed"], ["low-frame-rate"]]


def test_a_video_that_was_renamed_since_0_2_counts_once(process, stored):
    stored("folder_v2")
    Path("videos/talk.mp4").rename("videos/take.mp4")
    process("videos", "-o", "tables", status=1)
    assert left_out("tables") == ["talk.csv"]


def test_a_stored_study_with_an_index_reruns_and_refuses_another_manifest(process, stored):
    stored("study_index_v1")
    process(*manifest("talk.mp4,P9", name="other.csv", out="results"), status=1)
    process("--manifest", "study.csv", "-o", "results", status=1)
    assert summary("condition", "status", out="results") == [["calm", "ok"], ["late", "ok"], ["joke", "failed"]]
