"""The summary, and the files that are published with it."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest

import rtau
from rtau.batch.jobs import BatchOptions
from rtau.batch.plan import StudyRequest, plan_study
from rtau.batch.run import run
from rtau.batch.work import in_this_process
from rtau.estimator.settings import Settings
from rtau.tables.trust import trusted_rows
from tests.batch.studies import manifest, notice_codes, sidecar, summary

pytestmark = pytest.mark.slow


@pytest.fixture
def photographs(put, pictures):
    """A folder with clear, doubtful and missing faces."""
    Path("in").mkdir()
    dark = pictures["smile"] // 10
    empty = np.zeros_like(pictures["rest"])
    for number, image in enumerate([pictures["rest"], pictures["smile"], pictures["covered"], dark, empty]):
        cv2.imwrite(f"in/{number}.bmp", image)
    return "in"


def stop_study_at(stage_to_stop):
    """Run `study.csv` into `out`, and press Ctrl-C when that stage reports progress."""

    def interrupt(stage, done, total):
        if stage.startswith(stage_to_stop) and done:
            raise KeyboardInterrupt

    plan = plan_study(StudyRequest(["study.csv"]), "out", BatchOptions(Settings.of()))
    with pytest.raises(KeyboardInterrupt):
        run(plan, in_this_process, print, interrupt)


def test_the_summary_follows_the_table_and_leaves_doubtful_frames_out(process, photographs):
    process(photographs, "-o", "out")
    table = pd.read_csv("out/in.csv")
    row = pd.read_csv("out/summary.csv").iloc[0]
    clear_mouths = trusted_rows(table, "AU12").sum()
    assert 0 < clear_mouths < table["success"].sum() < 5
    assert row[["frames", "tracked", "clear_mouth"]].tolist() == [5, table["success"].mean(), clear_mouths / 5]
    for name in (column.removesuffix("_r") for column in table if column.endswith("_r")):
        clear = table[trusted_rows(table, name)]
        assert row[f"{name}_mean"] == pytest.approx(clear[f"{name}_r"].mean(), abs=0.00051)
        assert row[f"{name}_peak"] == clear[f"{name}_r"].max()


def test_the_terminal_shows_the_summary_in_80_columns_and_points_to_the_report(process, photographs):
    printed = process(photographs, "-o", "out").stdout.splitlines()
    heads, _, _, peaks, *_ = map(str.split, printed)
    assert peaks[heads.index("12")] == f"{summary('AU12_peak')[0][0]:.1f}"
    assert "rtau report out" in printed[4]
    assert max(map(len, printed)) <= 80


def test_two_faces_are_summed_up_apart_and_one_is_the_largest_unless_roi_picks_the_other(process, pictures):
    smaller = cv2.resize(pictures["rest"], None, fx=0.7, fy=0.7)
    height, width = pictures["smile"].shape[:2]
    cv2.imwrite(
        "two.bmp", np.hstack([pictures["smile"], np.pad(smaller, [(0, height - len(smaller)), (0, 0), (0, 0)])])
    )

    def smiles(*options):
        process("two.bmp", "-o", "out", *options)
        return pd.read_csv("out/summary.csv")["AU12_mean"].tolist()

    larger, other = smiles("--faces", 2)
    assert larger > other + 1
    assert smiles() == pytest.approx([larger], abs=0.3)
    assert smiles("--roi", f"{width},0,{width},{height}") == pytest.approx([other], abs=0.3)


def test_the_users_own_columns_are_carried_as_text_that_no_spreadsheet_runs(process, put):
    put("a.mp4")
    process(*manifest("a.mp4,x;=3+3,late", header="video,site,notes"))
    assert ";=3" not in Path("out/summary.csv").read_text()
    assert rtau.Study.load("out").trials.loc[0, ["site", "user_notes"]].tolist() == ["x;=3+3", "late"]


def test_a_users_negative_number_stays_a_number_in_every_file(process, put, grin):
    put("a.mp4", source=grin)
    process(*manifest("a.mp4,-1,-2,-0.5", header="video,subject,condition,dose"))
    for name in ("summary.csv", "combined.csv", "events.csv"):
        assert pd.read_csv(f"out/{name}").loc[0, ["subject", "condition"]].tolist() == [-1, -2]
    assert pd.read_csv("out/summary.csv")["dose"][0] == rtau.Study.load("out").trials["dose"][0] == -0.5


def test_the_summary_holds_the_numbers_that_the_study_loads(process, put, grin):
    put("a.mp4", source=grin)
    arguments = manifest("a.mp4,P1,calm,0,0.8", "a.mp4,P1,joke,1.5", "gone.mp4,P2,joke")
    process(*arguments, "--baseline", "calm", "--include", "gaze", status=1)
    numbers = rtau.Study.load("out").trials.select_dtypes(["number", "bool"])
    pd.testing.assert_frame_equal(pd.read_csv("out/summary.csv")[numbers.columns], numbers, check_dtype=False)
    assert numbers["AU12_change"][1] == pytest.approx(numbers["AU12_mean"].diff()[1])
    assert numbers["AU12_change"][1] > 1
    assert numbers["gaze_angle_x_mean"][:2].notna().all()


def test_the_events_are_led_by_their_trials_labels_and_give_the_counts(process, put, grin):
    put("a.mp4", "b.mp4", source=grin)
    process(*manifest("a.mp4,P1,calm,0,0.8", "a.mp4,P1,joke,1.5", "b.mp4,P2,joke,2"), "--neutral", "0-0.5")
    smiles = pd.read_csv("out/events.csv").query("name == 'AU12'")
    assert smiles[["trial", "subject", "condition"]].to_numpy().tolist() == [[2, "P1", "joke"], [3, "P2", "joke"]]
    assert summary("AU12_count") == [[0], [1], [1]]


def test_a_baseline_holds_only_for_the_run_that_names_it(process, put):
    put("a.mp4")
    arguments = manifest("a.mp4,P1,calm", "a.mp4,P1,joke")
    process(*arguments, "--baseline", "CALM")
    assert rtau.Study.load("out").baseline == "calm"
    process(*arguments)
    assert rtau.Study.load("out").baseline is None
    assert "AU12_change" not in pd.read_csv("out/summary.csv")


def test_the_combined_table_of_another_format_goes(process, put):
    put("a.mp4")
    process(*manifest("a.mp4,P1"))
    process(*manifest("a.mp4,P1"), "--format", "jsonl")
    assert sorted(path.name for path in Path("out").glob("combined*")) == ["combined.jsonl", "combined.jsonl.meta.json"]


def test_an_edited_combined_table_of_another_format_stays_and_is_named(process, put):
    put("a.mp4")
    process(*manifest("a.mp4,P1"))
    Path("out/combined.csv").write_text("my notes")
    assert "combined.csv" in process(*manifest("a.mp4,P1"), "--format", "jsonl").stderr
    assert Path("out/combined.csv").read_text() == "my notes"


def test_ctrl_c_while_combining_changes_none_of_the_three_files(process, put, file_states):
    put("a.mp4")
    process(*manifest("a.mp4,P1"))
    before = {name: file_states("out", f"{name}.csv") for name in ("summary", "combined", "events")}
    manifest("a.mp4,P1", "a.mp4,P1,again")
    stop_study_at("Combining")
    assert {name: file_states("out", f"{name}.csv") for name in before} == before


def test_a_study_that_was_stopped_opens_with_a_warning_and_says_what_is_missing(put, caplog):
    put("a.mp4")
    manifest("a.mp4,P1")
    stop_study_at("Frames")
    (measured,) = rtau.Study.load("out").measured()
    assert [notice.code for notice in measured.notices] == ["not-processed"]
    assert [record.notice.code for record in caplog.records] == ["study-unfinished"]


def test_a_study_that_was_stopped_before_its_first_table_has_its_columns(put):
    put("a.mp4")
    manifest("a.mp4,P1,baseline")
    stop_study_at("Frames")
    study = rtau.Study.load("out")
    assert study.trials[["AU25_mean", "AU25_change"]].isna().all(axis=None)
    assert study.compare("AU25_mean").empty


def test_a_summary_that_is_locked_costs_no_other_file_and_no_longer_passes_for_finished(process, put, locked):
    put("a.mp4")
    process(*manifest("a.mp4,P1"))
    locked(Path("out/summary.csv"))
    assert "summary.kept-1.csv" in process(*manifest("a.mp4,P1", "a.mp4,P1,again"), status=1).stderr
    assert len(pd.read_csv("out/combined.csv")) == 4
    assert not sidecar("out/summary.csv")["finished"]


def test_the_notes_on_1500_unreadable_photographs_are_counted_and_bounded(process, pictures):
    Path("in").mkdir()
    cv2.imwrite("in/face.bmp", pictures["rest"])
    for number in range(1500):
        Path(f"in/{number}.jpg").write_text("not a picture")
    process("in", "-o", "out")
    (note,) = rtau.Study.load("out").trials["notes"]
    assert "1,500" in note
    assert len(note) < 1000
    assert notice_codes() == [["image-unreadable"] * 4]
