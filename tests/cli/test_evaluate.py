"""`rtau evaluate`, on copies of one clip."""

import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest
from click.testing import CliRunner

import rtau
from rtau.cli import main
from rtau.learn.metrics import icc

pytestmark = pytest.mark.slow

SMILE = {7: 2, 31: 2.5, 52: 2, 76: 4, 90: 3.5}  # AU12 by frame


@pytest.fixture
def evaluate(clip, tmp_path, monkeypatch):
    """Runs the command on labels for copies of the clip, one for each subject."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, subjects=("ann", "bo"), smile=SMILE, names="AU12", more=""):
        rows = [f"video,frame,subject,{names}"]
        for subject in subjects:
            shutil.copy(clip, f"{subject}.mp4")
            rows += [f"{subject}.mp4,{frame},{subject},{level}" for frame, level in smile.items()]
        (tmp_path / "labels.csv").write_text("\n".join([*rows, more]))
        return CliRunner().invoke(main, ["evaluate", "labels.csv", *arguments], catch_exceptions=False)

    return run


@pytest.fixture(scope="module")
def processed_smile(clip):
    """What `rtau process` reads for AU12 in the labelled frames."""
    return rtau.process(clip).set_index("frame").AU12_r[list(SMILE)].tolist()


def test_the_json_holds_the_scores_of_what_process_reads(evaluate, processed_smile):
    figures = json.loads(evaluate("--json", subjects=["ann"]).stdout)
    assert figures["mean"]["icc"] == pytest.approx(icc(list(SMILE.values()), processed_smile), abs=1e-3)
    assert set(figures["mean"]) == {"icc", "pcc", "mae", "icc21", "bias", "f1", "kappa"}


def test_a_labelled_frame_without_a_face_is_left_out_with_a_warning(evaluate, ffmpeg):
    ffmpeg("-f", "lavfi", "-i", "color=black:s=64x64", "-frames:v", 1, "empty.png")
    result = evaluate("--json", subjects=["ann"], more="empty.png,1,bo,3")
    figures = json.loads(result.stdout)
    assert (figures["frames"], figures["aus"]["AU12"]["n"]) == (5, 5)
    assert "1 of 6" in result.stderr


def test_the_report_holds_the_scores_the_predictions_and_three_plots(evaluate, processed_smile, tmp_path):
    result = evaluate("--json", "--report", "out/report", subjects=["ann"])
    report = tmp_path / "out" / "report"
    predictions = pd.read_csv(report / "predictions.csv")
    assert json.loads((report / "scores.json").read_text()) == json.loads(result.stdout)
    assert predictions.AU12_predicted.tolist() == pytest.approx(processed_smile, abs=0.005)
    assert len(list(report.glob("*.png"))) == 3


def test_the_table_has_a_row_for_each_output_and_their_mean(evaluate):
    result = evaluate()
    first_words = [line.split()[0] for line in result.stdout.splitlines() if line]
    assert first_words == [*["n", "AU12", "mean"] * 2, "Labelled", "For"]
    assert result.stderr == ""


def test_two_subjects_get_no_interval_and_are_told_how_many_it_takes(evaluate):
    table = evaluate().stdout
    assert "[" not in table
    assert "5 subjects" in table


@pytest.mark.parametrize(
    ("card", "warns"), [({"training": {"subjects": ["bo", "cy"]}}, True), ({"training": "by hand"}, False)]
)
def test_subjects_that_the_model_was_trained_on_get_a_warning(evaluate, card, warns):
    replace(rtau.Model.load(), card=card).save("model.npz")
    result = evaluate("--model", "model.npz")
    assert result.exit_code == 0
    assert ("'bo'" in result.stderr) == warns
    assert "'ann'" not in result.stderr
    assert ("had been trained on people who were also scored" in result.stdout) == warns


def test_a_subject_who_is_not_scored_is_no_overlap(evaluate, clip):
    shutil.copy(clip, "cy.mp4")
    replace(rtau.Model.load(), card={"training": {"subjects": ["cy"]}}).save("model.npz")
    result = evaluate("--model", "model.npz", names="AU12,pain_r", smile={7: "2,1", 31: "3,"}, more="cy.mp4,50,cy,,4")
    assert result.exit_code == 0
    assert "'cy'" not in result.stderr
    assert "also scored" not in result.stdout


def test_the_default_model_knows_its_own_subjects(evaluate):
    assert "'grid01'" in evaluate(subjects=["grid01"]).stderr


def test_labels_that_the_model_cannot_read_are_left_out_with_a_warning(evaluate):
    result = evaluate("--json", names="AU12,pain_r", smile={7: "2,1", 31: "3,", 76: ",4"})
    figures = json.loads(result.stdout)
    assert (list(figures["aus"]), figures["frames"]) == (["AU12"], 4)
    assert "pain" in result.stderr


def test_folds_train_on_any_label_and_take_a_basis_a_share_and_a_root(evaluate, tmp_path, clip):
    (tmp_path / "videos").mkdir()
    for subject in ("ann", "bo"):
        shutil.copy(clip, tmp_path / "videos" / f"{subject}.mp4")
    options = "--folds 2 --basis per-au --label-share 0.8 --root videos --json"
    figures = json.loads(evaluate(*options.split(), names="joy").stdout)
    assert figures["aus"]["joy"]["n"] == 10
    assert figures["aus"]["joy"]["pcc"] > 0.7


def test_a_method_that_cannot_run_live_is_scored_and_says_so(evaluate):
    result = evaluate("--folds", "2", "--method", "rankboost", "--json")
    assert json.loads(result.stdout)["frames"] == 10
    assert "rankboost" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "labels", "status", "message"),
    [
        ("--folds 2", {"subjects": ["ann"]}, 1, "'ann'"),
        ("--folds 2", {"smile": {7: 2, 31: 2}}, 1, "AU12"),
        ("--folds 2 --label-share 0.06", {}, 1, "0.06"),
        ("--folds 2 --label-share 0.2", {}, 1, "0.2"),
        ("--folds 3", {}, 2, "has 2 subjects"),
        ("--folds 1", {}, 2, "ask for 2"),
        ("--folds 2 --label-share 6", {}, 2, "at most 1"),
        ("--folds 2 --label-share nan", {}, 2, "at most 1"),
        ("--folds 2 --method svm", {}, 2, "'svm'"),
        ("--folds 2 --method svr --basis per-au", {}, 2, "svr"),
        ("--folds 2 --model model.npz", {}, 2, "--model"),
        ("--method svr", {}, 2, "--folds"),
        ("--label-share 0.5", {}, 2, "--folds"),
        ("--model labels.csv", {}, 1, "labels.csv"),
        ("--root elsewhere", {}, 1, "elsewhere"),
        ("--report labels.csv", {}, 1, "labels.csv"),
        ("", {"names": "pain"}, 1, "pain"),
        ("", {"smile": {91: 1}}, 1, "line 2: frame 91"),
    ],
)
def test_a_mistake_gets_a_message_that_names_its_cause(evaluate, arguments, labels, status, message):
    result = evaluate(*arguments.split(), **labels)
    assert (result.exit_code, result.stdout) == (status, "")
    assert message in result.stderr.splitlines()[-1]


def test_a_report_never_replaces_the_label_file(tmp_path):
    labels = tmp_path / "predictions.csv"
    text = "video,frame,subject,AU12\na.mp4,1,ann,1\n"
    labels.write_text(text)
    result = CliRunner().invoke(main, ["evaluate", str(labels), "--report", str(tmp_path)])
    assert (result.exit_code, labels.read_text()) == (2, text)
    assert "predictions.csv" in result.stderr
