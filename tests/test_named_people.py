"""Two people on a call, each read in their own part of the picture."""

import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import rtau
from rtau.cli import main
from rtau.crops import Crop, parse_people
from rtau.model.frozen import default_model
from rtau.results import silent
from rtau.review.start import ReviewRequest, open_review
from rtau.streams.lsl import marker_text
from rtau.streams.message import message
from rtau.streams.slots import assign_slots
from tests.rig import face

PEOPLE = {"Ann": "left", "Ben": "right"}
FLAGS = ["--person", "Ann=left", "--person", "Ben=right"]


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def folder(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(call, "call.mkv")
    return tmp_path


@pytest.fixture(scope="module")
def right_half(call, ffmpeg, tmp_path_factory):
    path = tmp_path_factory.mktemp("half") / "right.mkv"
    ffmpeg("-i", call, "-vf", "crop=320:320:320:0", "-c:v", "ffv1", path)
    return path


@pytest.fixture(scope="module")
def ben(right_half):
    return rtau.process(right_half)


@pytest.mark.parametrize("text", ["10,20,30,40", " 10 20 30 40", "(10, 20, 30, 40)", "10;20;30;40", [10.2, 20, 30, 40]])
def test_a_box_is_read_as_people_type_it(text):
    assert Crop.parse(text) == Crop(box=(10, 20, 30, 40))


@pytest.mark.parametrize(
    "people",
    [
        "Ann",
        "=left",
        "Ann=middle",
        "Ann=1,2,3",
        "Ann=0,0,.5,1",
        "Ann=-5,0,99,99",
        ["A=left", "a=top"],
        ["A=top", "B=Top"],
        7,
    ],
)
def test_people_that_make_no_sense_are_refused(people):
    with pytest.raises(rtau.SettingError):
        parse_people(people)


@pytest.mark.parametrize("settings", [{"max_faces": 2}, {"roi": (0, 0, 9, 9)}, {"neutral": "rest.jpg"}])
def test_settings_for_unnamed_faces_are_refused(settings):
    with pytest.raises(rtau.SettingError):
        rtau.Estimator(people=PEOPLE, **settings)


def test_a_named_person_keeps_their_slot_and_is_named_in_markers():
    only_ben = replace(face(1), person="Ben")
    assert assign_slots([None, None], [only_ben]) == [None, only_ben]
    assert marker_text(rtau.Event("AU12", "onset", 0, 1, 1, person="Ben"), True) == "AU12/onset/Ben"


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{"include": "all"}, {"neutral": "auto", "refit": True}])
def test_each_is_read_exactly_as_if_cropped_out(call, right_half, settings):
    table = rtau.process(call, people=PEOPLE, **settings)
    in_call = table[table.person == "Ben"].drop(columns=["person", "face_id"]).reset_index(drop=True)
    alone = rtau.process(right_half, **settings).drop(columns="face_id")
    across = alone.filter(regex=r"^(x_\d+|box_x)$").columns  # pixels count from the corner of the whole picture
    assert table.groupby("person").face_id.unique().to_dict() == {"Ann": [0], "Ben": [1]}
    pd.testing.assert_frame_equal(in_call.drop(columns=across), alone.drop(columns=across), check_exact=True)
    assert np.allclose(in_call[across], alone[across] + 320, atol=0.11)


@pytest.mark.slow
def test_someone_who_is_away_has_empty_rows_and_nobody_takes_their_name(call):
    with rtau.Estimator(people=PEOPLE) as estimator:
        for frame in rtau.frames(call):
            frame.image[:, :320] *= frame.number > 20
            result = estimator.update(frame.image, frame.time)
            if frame.number == 20:
                assert ([face.person for face in result.faces], result.absent) == (["Ben"], (0,))
                assert message(result)["faces"][0]["person"] == "Ben"
        assert [(face.id, face.person) for face in result.faces] == [(0, "Ann"), (1, "Ben")]
        assert not estimator.notices


@pytest.mark.slow
def test_a_region_beside_the_picture_is_named(call):
    with pytest.raises(rtau.SettingError, match="640x320"):
        rtau.process(call, people={"Ann": (700, 0, 100, 100)})


@pytest.mark.slow
def test_a_portrait_calibrates_a_named_person_and_a_picture_of_the_call_is_cropped(call, pictures):
    def profile(image, **settings):
        with rtau.Estimator(neutral=image, **settings) as estimator:
            return estimator.neutral.hash

    assert profile(pictures["rest"], people={"Ann": "left"}) == profile(pictures["rest"])
    image = next(iter(rtau.frames(call))).image
    assert profile(image, people={"Ann": "left"}) == profile(image[:, :320])


@pytest.mark.slow
@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_the_name_is_in_the_table_the_events_the_summary_and_the_plot(folder, ben, format):
    result = run("process", "call.mkv", "-o", "out/", "--format", format, "--events", "--elan", *FLAGS)
    assert "call.mkv, Ben: 60 frames" in result.stdout
    summary = pd.read_csv("out/summary.csv").set_index("subject")
    assert summary.AU12_mean["Ben"] == pytest.approx(ben.AU12_r.mean(), abs=0.001) != summary.AU12_mean["Ann"]
    assert set(pd.read_csv("out/call.events.csv").query("face_id == 1").person) == {"Ben"}
    assert 'TIER_ID="AU12@Ben"' in (folder / "out/call.events.eaf").read_text()
    assert rtau.Study.load("out").frames.groupby("subject").size().to_dict() == {"Ann": 60, "Ben": 60}
    run("plot", f"out/call.{format}", "--aus", "AU12", "-o", "plot.svg")
    assert "<!-- Ben -->" in (folder / "plot.svg").read_text()


@pytest.mark.slow
def test_with_faces_each_id_is_placed(folder):
    printed = run("process", "call.mkv", "-o", "t.csv", "--faces", 2, "--include", "box").stdout
    left_id = pd.read_csv("t.csv").groupby("face_id").box_x.mean().idxmin()
    assert f"face {left_id} (left, at " in printed and f"face {1 - left_id} (right, at " in printed


@pytest.mark.slow
def test_a_manifest_gives_each_subject_their_region(folder, ben):
    (folder / "study.csv").write_text('video,subject,roi\ncall.mkv,Ann,left\ncall.mkv,Ben,"320,0,320,320"\n')
    run("process", "--manifest", "study.csv", "-o", "out")
    study = rtau.Study.load("out")
    assert study.trials.AU12_mean[1] == pytest.approx(ben.AU12_r.mean(), abs=0.001)
    assert study.trials.notes.tolist() == ["", ""]
    assert study.synchrony()[["first", "second"]].to_numpy().tolist() == [["Ann", "Ben"]]

    (folder / "study.csv").write_text("video,subject,roi\ncall.mkv,Ann,right\ncall.mkv,Ben,left\n")
    run("process", "--manifest", "study.csv", "-o", "out")
    assert rtau.Study.load("out").trials.AU12_mean[0] == study.trials.AU12_mean[1]


@pytest.mark.slow
def test_named_people_make_a_trial_each_of_a_manifests_row(folder):
    (folder / "study.csv").write_text("video,subject,end\ncall.mkv,pair1,0.3\n")
    run("process", "--manifest", "study.csv", "-o", "out", *FLAGS)
    assert set(pd.read_csv("out/combined.csv").subject) == {"pair1 Ann", "pair1 Ben"}


@pytest.mark.parametrize("rows", ["Ann,,,\ncall.mkv,Ben,,,", "Ann,0,2,left\ncall.mkv,Ben,0.5,2,left"])
def test_two_subjects_cannot_share_one_face(folder, rows):
    (folder / "study.csv").write_text(f"video,subject,start,end,roi\ncall.mkv,{rows}\n")
    result = run("process", "--manifest", "study.csv", "-o", "out")
    assert result.exit_code == 1 and "line 3" in result.stderr and "roi" in result.stderr


@pytest.mark.slow
def test_labels_are_scored_against_their_own_face_or_refused(folder, ben):
    labels = ben[::6].assign(video="call.mkv", subject="Ben", AU12=ben.AU12_r)[["video", "frame", "subject", "AU12"]]
    labels.to_csv("labels.csv", index=False)
    for command in (["evaluate"], ["adapt", "-o", "m.npz"], ["train", "-o", "m.npz"]):
        result = run(*command, "labels.csv")
        assert result.exit_code == 1 and "more than one face" in result.stderr
    labels.assign(roi="right").to_csv("labels.csv", index=False)
    assert json.loads(run("evaluate", "labels.csv", "--json").stdout)["mean"]["mae"] < 0.005
    [record] = rtau.adapt("labels.csv").card["adapted"]
    assert record["outputs"]["AU12"]["mae_before"] < 0.15


@pytest.mark.slow
def test_a_photograph_of_two_is_left_out(folder, pictures, caplog):
    cv2.imwrite("two.png", next(iter(rtau.frames("call.mkv"))).image)
    cv2.imwrite("one.png", pictures["smile"])
    (folder / "labels.csv").write_text("video,frame,subject,AU12\ntwo.png,1,a,0\none.png,1,b,3\n")
    assert json.loads(run("evaluate", "labels.csv", "--json").stdout)["frames"] == 1
    assert "line 2" in caplog.text


@pytest.mark.slow
def test_a_review_needs_the_regions_and_records_them(folder):
    request = ReviewRequest(["call.mkv"], folder / "labels.csv", None, ["12"], 4, 0)
    with pytest.raises(rtau.InputError, match="--person"), open_review(request, default_model(), silent):
        pass
    with open_review(replace(request, people=parse_people(PEOPLE)), default_model(), silent):
        pass
    assert pd.read_csv("labels.csv").groupby("subject").roi.first().to_dict() == PEOPLE


def test_a_trigger_is_kept_to_a_name_also_where_each_person_has_a_trial(folder):
    trigger = "grin: AU12 > 2.5 by Ann"
    events = rtau.events_of(rtau.process("call.mkv", people=PEOPLE, triggers=[trigger, "any: AU12 > 2.5"]))
    assert set(events.person[events.name == "grin"]) == {"Ann"}

    (folder / "study.csv").write_text("video,condition\ncall.mkv,chat\n")
    assert (
        run("process", "--manifest", "study.csv", "-o", "out", "--events", "--trigger", trigger, *FLAGS).exit_code == 0
    )
    study = rtau.Study.load("out")
    assert set(study.events.subject[study.events.name == "grin"]) == {"Ann"}
    assert study.trials.usable.all()
