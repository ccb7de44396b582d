import json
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


def test_a_study_carries_its_own_columns_and_gets_events_changes_and_a_record_of_calibration(process, put, brief):
    put("videos/talk.mp4", source=brief)
    rows = "video,subject,condition,neutral,start,end,site,notes", "videos/talk.mp4,P1,calm,0-0.4,0,0.4,=Leeds,late"
    Path("study.csv").write_text(
        "\n".join([*rows, "videos/talk.mp4,P1,joke,,1.5,,York,", "videos/talk.mp4,P2,joke,,2,,,"])
    )
    process("--manifest", "study.csv", "-o", "out", "--baseline", "calm", "--include", "gaze")
    saved, loaded = pd.read_csv("out/summary.csv", keep_default_na=False), rtau.Study.load("out")
    assert saved[["site", "user_notes"]].to_numpy().tolist() == [["'=Leeds", "late"], ["York", ""], ["", ""]]
    assert saved["notes"].str.contains("left uncalibrated").tolist() == [False, False, True]
    numbers = loaded.trials.select_dtypes("number")
    pd.testing.assert_frame_equal(pd.read_csv("out/summary.csv")[numbers.columns], numbers, check_dtype=False)
    assert (
        numbers["AU12_change"][1] == pytest.approx(numbers["AU12_mean"].diff()[1]) and numbers["AU12_change"][1] > 0.3
    )
    assert numbers["gaze_angle_x_mean"].notna().all()
    smiles = pd.read_csv("out/events.csv").query("name == 'AU12' and trial > 1")
    assert smiles[["trial", "subject", "condition"]].to_numpy().tolist() == [[2, "P1", "joke"], [3, "P2", "joke"]]
    assert numbers["AU12_per_min"][1:].tolist() == pytest.approx([60 / (4 / 3), 60], abs=0.01)
    sidecar = json.loads(Path("out/summary.csv.meta.json").read_text())
    assert sidecar["settings"]["neutral"] == "by trial"
    assert [trial["neutral"] for trial in sidecar["trials"]] == ["0-0.4 s of talk.mp4"] * 2 + [None]
