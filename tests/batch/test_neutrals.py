"""Each trial of a study is read against its own subject's neutral."""

import re
from pathlib import Path

import cv2
import pytest

import rtau
from tests.batch.studies import manifest, notice_codes, sidecar, summary

pytestmark = pytest.mark.slow

HEADER = "video,subject,neutral,start,end"


def test_a_smiling_neutral_lowers_only_its_own_subjects_smile(process, put, brief, pictures):
    put("a.mp4", "b.mp4", source=brief)
    cv2.imwrite("grin.bmp", pictures["smile"])
    process(*manifest("a.mp4,P1,grin.bmp,2", "b.mp4,P2,,2", header=HEADER))
    (calibrated,), (uncalibrated,) = summary("AU12_mean")
    assert calibrated < uncalibrated - 0.5


def test_a_range_calibrates_the_subjects_other_video_as_it_would_its_own(process, put, brief):
    put("a.mp4", "b.mp4", source=brief)
    process(*manifest("a.mp4,P1,0-0.4,,0.7", "b.mp4,P1,,2", header=HEADER))
    process(*manifest("b.mp4,P1,0-0.4,2", header=HEADER, out="own"))
    assert Path("own/trials/P1_b_2-end.csv").read_bytes() == Path("out/trials/P1_b_2-end.csv").read_bytes()


def test_trials_that_share_a_range_come_out_as_they_do_alone(process, put, grin):
    put("a.mp4", source=grin)
    process(*manifest("a.mp4,P1,0-0.5,0.7,1.5", "a.mp4,P1,,2", header=HEADER))
    process(*manifest("a.mp4,P1,0-0.5,2", header=HEADER, out="alone"))
    assert Path("alone/trials/P1_a_2-end.csv").read_bytes() == Path("out/trials/P1_a_2-end.csv").read_bytes()


def test_a_trial_without_a_neutral_among_others_is_named_and_unusable(process, put, grin):
    put("a.mp4", "b.mp4", source=grin)
    result = process(*manifest("a.mp4,P1,0-0.5,2", "b.mp4,P2,,2", header=HEADER))
    assert "study.csv line 3" in result.stderr
    assert summary("usable") == [[True], [False]]


def test_a_range_that_is_not_at_rest_fails_its_trial(process, put, grin):
    put("a.mp4", source=grin)
    process(*manifest("a.mp4,P1,1.5-2", header=HEADER), status=1)
    assert notice_codes() == [["failed"]]
    assert "1.5-2" in summary("notes")[0][0]


def test_the_summarys_sidecar_records_each_trials_neutral(process, put, grin):
    put("a.mp4", "b.mp4", source=grin)
    process(*manifest("a.mp4,P1,auto,0,0.8", "b.mp4,P1,,2", "a.mp4,P2,,2", header=HEADER))
    recorded = sidecar("out/summary.csv")
    own, borrowed, without = (trial["neutral"] for trial in recorded["trials"])
    assert re.fullmatch(r"auto 0[\d.]*-[\d.]+ s of a.mp4", own)
    assert borrowed == own
    assert without is None
    assert recorded["settings"]["neutral"] == "by trial"


def test_one_resting_face_for_several_people_is_refused(process, pictures):
    cv2.imwrite("rest.bmp", pictures["rest"])
    assert "--neutral" in process(*manifest("a.mp4,P1", "b.mp4,P2"), "--neutral", "rest.bmp", status=2).stderr


def test_someone_else_in_a_subjects_later_trial_is_not_taken_for_them(process, data, ffmpeg):
    inputs = [part for name in ("hdtf17.mp4", "hdtf21.mp4") for part in ("-t", 2, "-i", data / "talk" / name)]
    joined = "[0]scale=320:320,fps=6,setsar=1[a];[1]scale=320:320,fps=6,setsar=1[b];[a][b]concat"
    ffmpeg(*inputs, "-filter_complex", joined, "-an", "call.mp4")
    process(*manifest("call.mp4,A,auto,0,1.5", "call.mp4,A,auto,2.5", header=HEADER))
    trials = rtau.Study.load("out").trials
    assert trials[["trial", "face_id", "tracked"]].to_numpy().tolist() == [[1, 0, 1], [2, 0, 0], [2, 1, 1]]
    first, second = notice_codes()
    assert first == []
    assert "person-changed" in second
