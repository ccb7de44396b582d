"""Choosing frames, and keeping the answers."""

import cv2
import pandas as pd
import pytest
from click.testing import CliRunner

import rtau
from rtau.assets import SAMPLE_CLIP
from rtau.cli import main
from rtau.datasets.labels import read_labels

pytestmark = pytest.mark.slow

HAND_OVER_MOUTH = range(85, 215)  # frames of the bundled clip


def rows(path, purpose=None):
    table = pd.read_csv(path, sep=None, engine="python")
    return table[table.chosen_for == purpose] if purpose else table


def first_key(session):
    return session.state()["frames"][0]["key"]


def test_the_frames_for_adapting_are_varied_clear_and_away_from_the_checking_ones(folder):
    adapting, checking, resting = (
        rows(folder / "labels.csv", kind).frame for kind in ("adapting", "checking", "resting")
    )
    assert (len(adapting), len(checking), len(resting)) == (6, 2, 1)
    assert adapting.between(315, 450).any() and (adapting < 315).any()
    assert not adapting.isin(HAND_OVER_MOUTH).any() and not resting.between(315, 450).any()
    assert min(abs(one - other) for one in adapting for other in checking) >= 12


def test_a_half_covered_face_is_not_shown_as_the_resting_one(tmp_path, reviewing):
    with reviewing([SAMPLE_CLIP], tmp_path / "labels.csv", frames=10, check=3):
        [resting] = rows(tmp_path / "labels.csv", "resting").frame
    assert resting not in HAND_OVER_MOUTH


def test_an_answer_is_an_ordinary_label_and_the_same_command_resumes(folder, reviewing):
    with reviewing([folder / "talk.mp4"], folder / "labels.csv") as session:
        session.answer(first_key(session), "blind", {"AU04": 9, "AU12": 3})
    labels = read_labels(folder / "labels.csv")
    assert (labels.names, labels.values.tolist()) == (("AU12",), [[3]])
    with reviewing([folder / "talk.mp4"], folder / "labels.csv") as session:
        assert session.count_done() == (1, 8)
    with reviewing([folder / "talk.mp4"], folder / "labels.csv", aus=["AU12", "AU18"]) as session:
        assert session.count_done() == (0, 8)
        session.answer(first_key(session), "blind", {"AU12": 3, "AU18": 1})
    assert rows(folder / "labels.csv").loc[0, ["AU04", "AU12", "AU18"]].tolist() == [9, 3, 1]


def test_what_a_spreadsheet_saved_meanwhile_is_kept(folder, reviewing):
    with reviewing([folder / "talk.mp4"], folder / "labels.csv") as session:
        key = first_key(session)
        edited = rows(folder / "labels.csv").assign(remark="blurred; unsure").iloc[::-1]
        edited.loc[3, "AU12"] = 2.5
        edited.to_csv(folder / "labels.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
        session.answer(key, "blind", {"AU04": 0, "AU12": 1})
    assert read_labels(folder / "labels.csv").values[:, 1].tolist() == [2.5, 1]
    assert set(rows(folder / "labels.csv").remark) == {"blurred; unsure"}


def test_a_checking_frame_has_no_reading(folder, reviewing):
    with reviewing([folder / "talk.mp4"], folder / "labels.csv") as session:
        for frame in session.state()["frames"][:2]:
            if frame["isChecking"]:
                with pytest.raises(rtau.InputError, match="blind"):
                    session.reading(frame["key"])
            else:
                assert set(session.reading(frame["key"])) == {"AU04", "AU12"}


@pytest.mark.parametrize("levels", [{"AU04": 6, "AU12": 0}, {"AU04": "=1", "AU12": 0}, {"AU04": 0}, [0, 0]])
def test_a_bad_answer_changes_nothing(folder, reviewing, levels):
    before = (folder / "labels.csv").read_bytes()
    with reviewing([folder / "talk.mp4"], folder / "labels.csv") as session, pytest.raises(rtau.InputError):
        session.answer(first_key(session), "blind", levels)
    assert (folder / "labels.csv").read_bytes() == before


def test_a_second_coder_gets_the_same_frames_without_the_answers(folder, reviewing):
    with reviewing([folder / "talk.mp4"], folder / "labels.csv") as session:
        session.answer(first_key(session), "blind", {"AU04": 1, "AU12": 3})
    with reviewing([folder / "labels.csv"], folder / "second" / "ben.csv") as session:
        assert session.count_done() == (0, 8)
        assert session.shown(first_key(session)).face
    assert rows(folder / "second" / "ben.csv").frame.equals(rows(folder / "labels.csv").frame)


def test_moved_videos_are_named_and_found_again_with_a_root(folder, reviewing):
    (folder / "away").mkdir()
    moved = (folder / "talk.mp4").rename(folder / "away" / "talk.mp4")
    with pytest.raises(rtau.InputError, match=r"line 2.*--root"), reviewing([moved], folder / "labels.csv"):
        pass
    with reviewing([moved], folder / "labels.csv", root=folder / "away") as session:
        assert session.shown(first_key(session)).face


def test_no_other_file_is_taken_over(folder, reviewing, clip):
    (folder / "mine.csv").write_text("video,frame,subject,AU12\ntalk.mp4,1,ann,2\n")
    for inputs, name in [([folder / "talk.mp4"], "mine.csv"), ([clip], "labels.csv"), ([clip], "talk.mp4")]:
        before = (folder / name).read_bytes()
        with pytest.raises(rtau.InputError), reviewing(inputs, folder / name):
            pass
        assert (folder / name).read_bytes() == before


def test_two_reviews_cannot_share_a_file(folder, reviewing):
    arguments = ([folder / "talk.mp4"], folder / "labels.csv")
    with reviewing(*arguments), pytest.raises(rtau.OutputError, match="another run"), reviewing(*arguments):
        pass


def test_a_manifest_and_its_results_give_the_same_frames_of_its_trials(clip, reviewing, tmp_path):
    (tmp_path / "study.csv").write_text(f"video,subject,start,end\n{clip},Ann,1,2.5\n")
    CliRunner().invoke(main, ["process", "--manifest", str(tmp_path / "study.csv"), "-o", str(tmp_path / "results")])
    for name in ("study.csv", "results"):
        with reviewing([tmp_path / name], tmp_path / f"{name}.labels.csv", frames=3, check=0):
            pass
    chosen = rows(tmp_path / "study.csv.labels.csv")
    assert chosen.equals(rows(tmp_path / "results.labels.csv"))
    assert chosen.frame.between(31, 75).all() and set(chosen.subject) == {"Ann"}


def test_photographs_are_listed_by_their_own_paths_and_a_bad_video_is_passed_over(pictures, reviewing, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "broken.mp4").write_text("no video")
    for name in ("rest", "smile"):
        cv2.imwrite(str(tmp_path / "in" / f"{name}.jpg"), pictures[name])
    with reviewing([tmp_path / "in"], tmp_path / "labels.csv", check=0) as session:
        assert session.shown(first_key(session)).clip
    assert set(rows(tmp_path / "labels.csv", "adapting").video) == {"in/rest.jpg", "in/smile.jpg"}


def test_input_without_a_face_writes_nothing(ffmpeg, reviewing, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "color=gray:s=160x120:d=1", tmp_path / "wall.mp4")
    for name in ("wall.mp4", "missing.mp4"):
        with pytest.raises(rtau.InputError), reviewing([tmp_path / name], tmp_path / "labels.csv"):
            pass
    assert [path.name for path in tmp_path.iterdir()] == ["wall.mp4"]
