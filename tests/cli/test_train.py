"""`rtau train`, on the bundled clip."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import rtau
from rtau.assets import SAMPLE_CLIP
from rtau.cli import main
from rtau.datasets.labels import read_labels
from rtau.learn.methods import METHODS
from rtau.learn.metrics import pcc
from rtau.training.corpus import load_corpus
from rtau.training.replay import replay

pytestmark = pytest.mark.slow

SAMPLE_LABELS = Path(__file__).parents[1] / "data" / "sample_labels.csv"
LIVE_METHODS = [name for name, method in METHODS.items() if method.linear]
HEADER = "video,frame,subject,AU12,AU25\n"
ROWS = "in.mp4,7,ann,2,2\nin.mp4,31,ann,2.5,3\nin.mp4,52,ann,2,3\nin.mp4,76,ann,4,3.5\n"


@pytest.fixture
def train(clip, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(clip, "in.mp4")

    def run(*arguments, rows=ROWS):
        Path("labels.csv").write_text(HEADER + rows)
        return CliRunner().invoke(main, ["train", "labels.csv", "-o", "model.npz", *arguments], catch_exceptions=False)

    return run


def fit_to_labels(model, labels):
    """The PCC of each output of a model file."""
    corpus = load_corpus(labels)
    predicted = replay(rtau.Model.load(model), corpus)
    return dict(zip(labels.names, map(pcc, corpus.labels.values.T, predicted.T), strict=True))


def test_the_bundled_clip_trains_a_model_without_the_aus_that_it_never_shows(tmp_path):
    model = tmp_path / "model.npz"
    arguments = ["train", SAMPLE_LABELS, "--root", SAMPLE_CLIP.parent, "-o", model]
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert "labelled frames: 15; subjects: 1" in result.stdout
    assert "AU02" in result.stderr
    fits = fit_to_labels(model, read_labels(SAMPLE_LABELS, SAMPLE_CLIP.parent))
    assert [name for name, fit in fits.items() if np.isnan(fit)] == ["AU02", "AU05", "AU09", "AU14", "AU23"]
    assert min(fits["AU04"], fits["AU12"], fits["AU25"], fits["AU45"]) > 0.9


@pytest.mark.parametrize(("method", "basis"), [*((name, "shared") for name in LIVE_METHODS), ("kjre", "per-au")])
def test_every_live_method_writes_a_model_that_fits_its_labels(train, method, basis):
    assert train("--method", method, "--basis", basis).exit_code == 0
    model = rtau.Model.load("model.npz")
    assert (model.card["training"]["method"], model.card["training"]["subjects"]) == (method, 1)
    assert len(model.head_groups) == (2 if basis == "per-au" else 1)
    assert fit_to_labels("model.npz", read_labels("labels.csv"))["AU12"] > 0.8


def test_unlabelled_videos_and_folders_join_the_training(train):
    Path("more").mkdir()
    for name in ("a.mp4", "more/b.mp4"):
        shutil.copy("in.mp4", name)
    assert train("--unlabelled", "a.mp4", "more", "in.mp4").exit_code == 0
    assert rtau.Model.load("model.npz").card["training"]["video_frames"] == 3 * 90


def test_the_same_labels_give_the_same_file(train):
    files = [(train().exit_code, Path("model.npz").read_bytes()) for _ in range(2)]
    assert files[0] == files[1]


@pytest.mark.parametrize(
    ("arguments", "rows", "status", "message"),
    [
        ("", "in.mp4,7,ann,2,2", 1, "AU12"),
        ("", "in.mp4,7,ann,2,\nin.mp4,9,ann,2,", 1, "AU12"),
        ("", ROWS + "in.mp4,91,ann,1,1", 1, "line 6: frame 91"),
        ("--root elsewhere", ROWS, 1, "elsewhere"),
        ("--unlabelled absent.mp4", ROWS, 1, "absent.mp4"),
        ("in.mp4", ROWS, 2, "--unlabelled"),
        ("--method gpor", ROWS, 2, "gpor"),
        ("--method ridge --basis per-au", ROWS, 2, "ridge"),
        ("-o labels.csv", ROWS, 2, "labels.csv"),
    ],
)
def test_a_mistake_gets_a_message_that_names_its_cause_and_keeps_the_old_model(train, arguments, rows, status, message):
    Path("model.npz").write_text("old")
    result = train(*arguments.split(), "--overwrite", rows=rows)
    assert (result.exit_code, Path("model.npz").read_text()) == (status, "old")
    assert message in result.stderr.splitlines()[-1]
