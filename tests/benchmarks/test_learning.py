"""The papers' experiments and the training benchmark, on a data folder made of one short clip."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks import training
from benchmarks.papers import accuracy, convergence
from benchmarks.papers.__main__ import EXPERIMENTS, main
from benchmarks.papers.study import Study, Trial
from rtau.results import silent
from rtau.training.train import TrainingPlan, train


@pytest.fixture(scope="module")
def folder(clip, tmp_path_factory):
    """Five people who smile alike: faintly at first, and broadly by frame 76."""
    path = tmp_path_factory.mktemp("data")
    (path / "pedfe").mkdir()
    labels, ratings = ["video,frame,subject,AU12"], ["PEDFE_code,Emotion"]
    for person in range(5):
        shutil.copy(clip, path / "pedfe" / f"{person}_fs_1.mp4")
        ratings.append(f"{person}_fs_1,Happiness")
        for frame in range(1, 91, 5):
            labels.append(f"pedfe/{person}_fs_1.mp4,{frame},P{person},{np.interp(frame, [45, 76], [0, 5]):.1f}")
    (path / "labels.csv").write_text("\n".join(labels))
    (path / "pedfe" / "ratings.csv").write_text("\n".join(ratings))
    return path


def test_every_experiment_prints_a_table_of_numbers_and_draws_its_plot(folder, tmp_path, monkeypatch):
    for name, value in {"DRAWS": 1, "FEW_LABELS": 20, "FEW_LABEL_DRAWS": 1, "SIZES": (2, 8), "SHARES": (1,)}.items():
        monkeypatch.setattr(accuracy, name, value)
    monkeypatch.setattr(convergence, "SWEEPS", 3)
    for module in (accuracy, convergence):
        monkeypatch.setattr(module, "PAPER_SHARE", 0.5)
    result = CliRunner().invoke(main, [*EXPERIMENTS, str(folder), "-o", str(tmp_path)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert {path.stem for path in tmp_path.iterdir()} == set(EXPERIMENTS)
    assert "nan" not in result.stdout
    assert "| runs: training / test | 3 / 2 |" in result.stdout
    (weak,) = [line.split("|") for line in result.stdout.splitlines() if line.startswith("| weak | osvr-l2")]
    assert float(weak[-4]) > 0.75


@pytest.mark.parametrize("basis", ["shared", "per-au"])
def test_the_experiments_fit_the_models_that_training_makes(folder, basis):
    study = Study.load(folder, silent)
    assert not set(study.training.labels.subjects) & set(study.test.labels.subjects)
    corpus = replace(study.training, clips=study.training.clips[:1])
    trial, (head_group,) = (
        Trial.of(corpus, study.test),
        train(corpus, TrainingPlan(basis=basis, features="plain")).head_groups,
    )
    expected = (
        head_group.scaled(study.test.features, None) @ head_group.encoder.T @ head_group.weights.T + head_group.bias
    )
    np.testing.assert_allclose(trial.kjre(trial.forms[basis]), expected, atol=1e-3)


def test_the_training_benchmark_repeats_videos_to_reach_its_sizes(folder):
    arguments = [str(folder), "--frames", "90", "540", "--repeats", "1"]
    small, large, ratio = CliRunner().invoke(training.main, arguments, catch_exceptions=False).stdout.splitlines()
    assert small.startswith("90 frames, 18 labelled")
    assert large.startswith("540 frames, 90 labelled")
    assert ratio.startswith("6.0 times the frames take")
