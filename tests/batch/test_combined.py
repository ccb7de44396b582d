import json
import tracemalloc
from pathlib import Path

import cv2
import pandas as pd
import pytest

import rtau
from rtau.adaptation import neutral
from rtau.batch import combined
from rtau.batch.jobs import BatchOptions
from rtau.estimator.settings import Settings
from rtau.results import silent
from rtau.tables.reader import read_table
from tests.study import tables


def study(*rows, header="video,subject,condition,neutral,start,end"):
    Path("study").mkdir(exist_ok=True)
    Path("study/study.csv").write_text("\n".join([header, *rows]))
    return "--manifest", "study/study.csv", "-o", "out"


def test_each_person_is_measured_against_their_own_resting_face(process, put, brief, pictures):
    put("study/a.mp4", "study/b.mp4", source=brief)
    cv2.imwrite("study/grin.bmp", pictures["smile"])
    arguments = study("a.mp4,P1,calm,0-0.4,,0.7", "b.mp4,P1,funny,,2,", "b.mp4,P2,funny,grin.bmp,2,", "b.mp4,P3,,,2,")
    result = process(*arguments)
    assert "1 of 4 trials have no neutral, first on line 5" in result.stderr
    table, summary = pd.read_csv("out/combined.csv"), pd.read_csv("out/summary.csv")
    assert table.columns[:5].tolist() == ["trial", "video", "subject", "condition", "frame"]
    assert table["frame"].tolist() == [1, 2, 3, *[7, 8, 9] * 3]
    assert summary["subject"].tolist() == ["P1", "P1", "P2", "P3"]
    assert summary["AU12_mean"].tolist() == pytest.approx(table.groupby("trial")["AU12_r"].mean().tolist(), abs=0.001)
    assert summary["AU12_mean"][2] < summary["AU12_mean"][3] - 0.5
    # The range of a.mp4 calibrates P1's other video just as it would that video itself.
    process(*study("b.mp4,P1,funny,0-0.4,2,")[:-1], "own")
    assert Path("own/trials/P1_funny_b_2-end.csv").read_bytes() == Path("out", summary["table"][1]).read_bytes()


def test_a_rerun_redoes_only_the_trials_whose_rows_or_neutral_changed(process, put, pictures):
    put("study/a.mp4", "study/b.mp4")
    cv2.imwrite("study/rest.bmp", pictures["rest"])
    process(*study("a.mp4,P1,calm,rest.bmp,,", "b.mp4,P2,calm,,,"))
    arguments = study("b.mp4,P2,renamed,,,", "a.mp4,P1,calm,rest.bmp,,")
    assert "0 processed, 2 up to date" in process(*arguments).stdout
    assert pd.read_csv("out/combined.csv")["condition"].tolist() == ["renamed", "renamed", "calm", "calm"]
    before = Path("out/trials/P1_calm_a.csv").read_bytes()
    cv2.imwrite("study/rest.bmp", pictures["frown"])
    assert "1 processed, 1 up to date" in process(*arguments).stdout
    assert Path("out/trials/P1_calm_a.csv").read_bytes() != before


@pytest.mark.parametrize("format", ["csv", "jsonl", "parquet"])
def test_the_combined_table_holds_every_trials_rows_in_any_format(process, put, pictures, format):
    put("study/a.mp4")
    cv2.imwrite("study/=face.bmp", pictures["rest"])
    process(*study("a.mp4,=P1", "=face.bmp,007", header="video,subject"), "--format", format, "--sides")
    table = read_table(f"out/combined.{format}")
    assert table.attrs["finished"]
    assert table["subject"].tolist() == ["=P1", "=P1", "007"]
    assert table["source"][2] == "=face.bmp"
    alone = read_table(f"out/trials/P1_a.{format}")
    pd.testing.assert_frame_equal(table[alone.columns][:2], alone)


def test_a_failed_trial_is_named_once_and_marks_the_combined_table(process, put, tmp_path):
    put("study/a.mp4", "outside.mp4")
    rows = "gone.mp4,,,,0,1", "gone.mp4,,,,1,2", "a.mp4,,,,5,6", "../outside.mp4,,,,0,900"
    result = process(*study(*rows), status=1)
    assert result.output.count("gone.mp4") == 1
    assert "has no frame in the range 5-6 s" in result.stderr
    assert "has no frame after 0.03 s in the range 0-900 s" in result.stderr
    assert pd.read_csv("out/summary.csv")["status"].tolist() == ["failed", "failed", "failed", "ok"]
    assert pd.read_csv("out/combined.csv")["trial"].tolist() == [4, 4]
    assert not json.loads(Path("out/combined.csv.meta.json").read_text())["finished"]
    assert Path("out/trials/outside_0-900.csv").exists()


def test_one_resting_face_for_several_people_is_refused(process, pictures):
    cv2.imwrite("rest.bmp", pictures["rest"])
    arguments = study("a.mp4,P1", "b.mp4,P2", header="video,subject")
    assert "the study has several people" in process(*arguments, "--neutral", "rest.bmp", status=2).stderr


def test_combining_a_longer_table_takes_no_more_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(combined, "BATCH_ROWS", 20)
    peaks, options = [], BatchOptions(Settings.of())
    for rows in (200, 2000):
        tables.save(tmp_path / "a.csv", tables.table(rows))
        loaded = rtau.Study.load(tmp_path)
        columns = combined.combined_columns(loaded, options)
        tracemalloc.start()
        assert sum(map(len, combined.combined_rows(loaded, columns, silent))) == rows
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_trials_that_share_a_resting_range_read_it_once_and_come_out_as_they_do_alone(process, put, grin, monkeypatch):
    put("study/a.mp4", source=grin)
    read, sit = [], neutral._sit
    monkeypatch.setattr(neutral, "_sit", lambda *arguments: read.append(arguments[-1]) or sit(*arguments))
    process(*study("a.mp4,P1,,0-0.5,0.7,1.5", "a.mp4,P1,,,2,"))
    assert read == [(0, 0.5)]
    process(*study("a.mp4,P1,,0-0.5,2,")[:-1], "alone")
    assert Path("alone/trials/P1_a_2-end.csv").read_bytes() == Path("out/trials/P1_a_2-end.csv").read_bytes()
