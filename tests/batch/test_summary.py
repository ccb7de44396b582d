import json
import re
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest

import rtau


def test_the_summary_follows_the_table_and_leaves_doubtful_frames_out(process, pictures):
    Path("in").mkdir()
    dark, empty = pictures["smile"] // 10, np.zeros_like(pictures["rest"])
    for number, image in enumerate([pictures["rest"], pictures["smile"], pictures["covered"], dark, empty]):
        cv2.imwrite(f"in/{number}.bmp", image)
    printed = process("in", "-o", "out").stdout.splitlines()
    table, (_, summary) = pd.read_csv("out/in.csv"), next(pd.read_csv("out/summary.csv").iterrows())
    clear = table[table["confidence"] >= 0.5]
    assert 0 < len(clear) < table["success"].sum() < 5
    assert summary[["frames", "tracked", "clear"]].tolist() == [5, table["success"].mean(), len(clear) / 5]
    for name in (column[:-2] for column in table if column.endswith("_r")):
        assert summary[f"{name}_mean"] == pytest.approx(clear[f"{name}_r"].mean(), abs=0.00051)
        assert summary[f"{name}_peak"] == clear[f"{name}_r"].max()
    heads, _, _, peaks, *_ = map(str.split, printed)
    assert printed[4].startswith("1 of 1 trial needs a look")
    assert peaks[heads.index("12")] == f"{summary['AU12_peak']:.1f}"
    assert max(map(len, printed)) <= 80


def test_two_faces_are_summed_up_apart_and_one_is_the_largest_unless_roi_picks_the_other(process, pictures):
    smaller = cv2.resize(pictures["rest"], None, fx=0.7, fy=0.7)
    height, width = pictures["smile"].shape[:2]
    both = np.hstack([pictures["smile"], np.pad(smaller, [(0, height - len(smaller)), (0, 0), (0, 0)])])
    cv2.imwrite("two.bmp", both)

    def smiles(*options):
        process("two.bmp", "-o", "out", *options)
        return pd.read_csv("out/summary.csv")["AU12_mean"].tolist()

    larger, other = smiles("--faces", 2)
    assert larger > other + 1
    assert smiles() == pytest.approx([larger], abs=0.3)
    assert smiles("--roi", f"{width},0,{width},{height}") == pytest.approx([other], abs=0.3)


def test_a_study_carries_its_own_columns_and_gets_events_changes_and_a_record_of_calibration(process, put, grin):
    put("in/a.mp4", "in/b.mp4", source=grin)
    rows = "in/a.mp4,P1,calm,auto,0,0.8,x;=3+3,late", "in/b.mp4,P1,joke,,1.5,,York", "in/a.mp4,P2,joke,,2"
    header, smiling = "video,subject,condition,neutral,start,end,site,notes", "in/a.mp4,P3,joke,1.5-2"
    Path("study.csv").write_text("\n".join([header, *rows, smiling]))
    process("--manifest", "study.csv", "-o", "out", "--baseline", "calm", "--include", "gaze", status=1)
    assert ";=3" not in Path("out/summary.csv").read_text()
    trials = rtau.Study.load("out").trials
    assert trials[["site", "user_notes"]][:2].to_numpy().tolist() == [["x;=3+3", "late"], ["York", ""]]
    assert trials["notes"][:3].tolist() == ["", "", "it was left uncalibrated, among calibrated trials"]
    assert (trials["status"][3], "the calmest stretch is 0" in trials["notes"][3]) == ("failed", True)
    numbers = trials.select_dtypes("number")
    pd.testing.assert_frame_equal(pd.read_csv("out/summary.csv")[numbers.columns], numbers, check_dtype=False)
    assert numbers["AU12_change"][1] == pytest.approx(numbers["AU12_mean"].diff()[1]) and numbers["AU12_change"][1] > 1
    assert numbers["gaze_angle_x_mean"][:3].notna().all()
    smiles = pd.read_csv("out/events.csv").query("name == 'AU12'")
    assert smiles[["trial", "subject", "condition"]].to_numpy().tolist() == [[2, "P1", "joke"], [3, "P2", "joke"]]
    assert numbers["AU12_per_min"][:3].tolist() == [0, 60 / 1.25, 60 / 0.75]
    sidecar = json.loads(Path("out/summary.csv.meta.json").read_text())
    own, borrowed, *without = (trial["neutral"] for trial in sidecar["trials"])
    assert re.fullmatch(r"auto 0[\d.]*-[\d.]+ s of a.mp4", own)
    assert (sidecar["settings"]["neutral"], borrowed, without) == ("by trial", own, [None, None])


def test_someone_else_in_a_subjects_later_trial_is_not_taken_for_them(process, data, ffmpeg):
    inputs = [part for name in ("hdtf17.mp4", "hdtf21.mp4") for part in ("-t", 2, "-i", data / "talk" / name)]
    joined = "[0]scale=320:320,fps=6,setsar=1[a];[1]scale=320:320,fps=6,setsar=1[b];[a][b]concat"
    ffmpeg(*inputs, "-filter_complex", joined, "-an", "call.mp4")
    Path("study.csv").write_text("video,subject,neutral,start,end\ncall.mp4,A,auto,0,1.5\ncall.mp4,A,auto,2.5,\n")
    process("--manifest", "study.csv", "-o", "out")
    trials = rtau.Study.load("out").trials
    assert trials[["trial", "face_id", "tracked"]].to_numpy().tolist() == [[1, 0, 1], [2, 0, 0], [2, 1, 1]]
    assert (trials["notes"][0], "the person changed" in trials["notes"][1]) == ("", True)
