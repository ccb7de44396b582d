"""Adapting the default model to labels, and checking it, on real video."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import rtau
from rtau.cli import main
from rtau.results import AUS

pytestmark = pytest.mark.slow

LABELLED = range(2, 90, 4)
CHECKING = range(4, 90, 12)


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.fixture(scope="module")
def plain(clip):
    return rtau.process(clip, include="mouth").set_index("frame")


@pytest.fixture(scope="module")
def labels(clip, plain, tmp_path_factory):
    """A coder who rates the smile one and a half times as high, and agrees with the model on the lips."""
    frames = [*LABELLED, *CHECKING]
    table = pd.DataFrame({"video": clip, "frame": frames, "subject": "ann"})
    table["chosen_for"] = np.where(table.frame.isin(CHECKING), "checking", "adapting")
    table["AU12"] = (1.5 * plain.AU12_r[frames]).clip(0, 5).to_numpy()
    table["AU25"] = plain.AU25_r[frames].to_numpy()
    path = tmp_path_factory.mktemp("labels") / "labels.csv"
    table.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def adapted(labels):
    return rtau.adapt(labels)


def test_the_labelled_au_follows_the_coder_and_no_other_changes(clip, plain, adapted):
    table = rtau.process(clip, model=adapted, include="mouth").set_index("frame")
    wanted = 1.5 * plain.AU12_r
    assert (table.AU12_r - wanted).abs().mean() < 0.3 * (plain.AU12_r - wanted).abs().mean()
    assert adapted.names == AUS
    others = [column for column in plain if column not in ("AU12_r", "AU12_c", "AU25_r", "AU25_c")]
    pd.testing.assert_frame_equal(table[others], plain[others], atol=0.0011)


def test_the_card_has_the_agreement_on_the_checking_frames(adapted):
    [record] = adapted.card["adapted"]
    before, after = (record["checking"][when]["aus"]["AU12"] for when in ("before", "after"))
    assert record["labelled_frames"] == len(LABELLED)
    assert before["n"] == len(CHECKING)
    assert after["mae"] < 0.3 * before["mae"]


def test_the_checking_frames_never_reach_the_fit(labels, adapted, tmp_path):
    table = pd.read_csv(labels)
    table.loc[table.chosen_for == "checking", "AU12"] = 5
    table.to_csv(tmp_path / "other.csv", index=False)
    other = rtau.adapt(tmp_path / "other.csv")
    assert np.array_equal(other.head_groups[-1].weights, adapted.head_groups[-1].weights)


def test_labels_that_are_noise_change_nothing(clip, tmp_path):
    frames = range(1, 90, 8)
    noise = [0, 0, 5, 0, 0, 0, 0, 0, 4, 0, 0, 0]
    pd.DataFrame({"video": clip, "frame": frames, "subject": "ann", "AU09": noise}).to_csv(tmp_path / "a.csv")
    assert len(rtau.adapt(tmp_path / "a.csv").head_groups) == 1


def test_the_command_writes_the_same_model_and_evaluate_agrees_with_its_card(labels, adapted, tmp_path):
    result = run("adapt", labels, "-o", tmp_path / "mine.npz")
    assert result.exit_code == 0, result.output
    assert rtau.Model.load(tmp_path / "mine.npz").hash == adapted.hash
    assert "8 checking frames" in result.stdout and "8 checking frames" in run("info", tmp_path / "mine.npz").stdout

    evaluation = json.loads(run("evaluate", labels, "--model", tmp_path / "mine.npz", "--json").stdout)
    assert evaluation["frames"] == len(CHECKING)
    assert evaluation["mean"] == pytest.approx(adapted.card["adapted"][0]["checking"]["after"]["mean"], abs=0.01)
    assert adapted.hash[:12] in evaluation["methods"] and "8 frames of 1 subject" in evaluation["methods"]
    assert evaluation["methods"].endswith("Only checking frames were scored.")


def test_the_methods_sentence_says_if_the_model_may_have_learnt_from_the_scored_frames(labels, adapted, tmp_path):
    adapted.save(tmp_path / "mine.npz")
    pd.read_csv(labels).drop(columns="chosen_for").to_csv(tmp_path / "all.csv", index=False)
    result = run("evaluate", tmp_path / "all.csv", "--model", tmp_path / "mine.npz", "--json")
    assert json.loads(result.stdout)["methods"].endswith("perhaps on the scored frames.")
    assert "too good" in result.stderr
    assert "also scored" not in run("evaluate", tmp_path / "all.csv").stdout


def test_an_adapted_model_can_be_refitted_and_adapted_again(clip, labels, adapted):
    adapted_smile = rtau.process(clip, model=adapted).AU12_r
    assert rtau.process(clip, model=adapted, refit=True).AU12_r.to_numpy() == pytest.approx(adapted_smile, abs=0.002)
    again = rtau.adapt(labels, model=adapted, unlabelled=rtau.assets.SAMPLE_CLIP)
    assert len(again.card["adapted"]) == 2
    assert (rtau.process(clip, model=again).AU12_r - adapted_smile).abs().mean() < 0.1


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("pain_r\n{clip},1,ann,2", "no trained AU"),
        ("AU12\n{clip},1,ann,7", "line 2: AU12 is 7"),
        ("AU12\n{clip},900,ann,1", "last frame is 90"),
        ("AU12\ngone.mp4,1,ann,1", "does not exist"),
        ("chosen_for,AU12\n{clip},1,ann,checking,1", "only checking frames"),
    ],
)
def test_bad_labels_are_named_and_write_no_model(clip, tmp_path, rows, cause):
    (tmp_path / "a.csv").write_text(f"video,frame,subject,{rows.format(clip=clip)}\n")
    result = run("adapt", tmp_path / "a.csv", "-o", tmp_path / "mine.npz")
    assert result.exit_code == 1 and cause in result.stderr
    assert not (tmp_path / "mine.npz").exists()


def test_training_on_few_labels_points_to_adapt(labels, tmp_path):
    assert "rtau adapt" in run("train", labels, "-o", tmp_path / "new.npz").stderr


def test_two_coders_are_compared_without_any_video(tmp_path):
    (tmp_path / "ann.csv").write_text("video,frame,subject,AU04,AU12\na.mp4,1,p,0,0\na.mp4,2,p,1,2\na.mp4,3,p,2,4\n")
    (tmp_path / "ben.csv").write_text("video,frame,subject,AU12\na.mp4,3,p,5\na.mp4,1,p,1\na.mp4,2,p,3\na.mp4,9,p,0\n")
    (tmp_path / "eve.csv").write_text("video,frame,subject,AU12\nb.mp4,3,p,5\n")
    found = json.loads(run("evaluate", tmp_path / "ann.csv", "--against", tmp_path / "ben.csv", "--json").stdout)
    assert list(found["aus"]) == ["AU12"]
    assert (found["frames"], found["mean"]["icc"], found["mean"]["bias"]) == (3, 1, 1)
    assert "in common" in run("evaluate", tmp_path / "ann.csv", "--against", tmp_path / "eve.csv").stderr
