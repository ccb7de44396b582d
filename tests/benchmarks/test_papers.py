"""The papers' experiments, at their smallest sizes."""

from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks.papers import accuracy, convergence, ordinal
from benchmarks.papers.__main__ import EXPERIMENTS, main
from benchmarks.papers.split import Draw, SubjectSplit
from rtau.results import silent
from rtau.training.train import TrainingPlan, train

pytestmark = pytest.mark.slow


@pytest.fixture
def small_experiments(monkeypatch):
    monkeypatch.setattr(accuracy, "DRAWS", 1)
    monkeypatch.setattr(accuracy, "FEW_LABELS", 20)
    monkeypatch.setattr(accuracy, "FEW_LABEL_DRAWS", 1)
    monkeypatch.setattr(accuracy, "BASIS_SIZES", (2, 8))
    monkeypatch.setattr(accuracy, "LABEL_SHARES", (1,))
    monkeypatch.setattr(accuracy, "PAPER_SHARE", 0.5)
    monkeypatch.setattr(convergence, "PAPER_SHARE", 0.5)
    monkeypatch.setattr(convergence, "SWEEPS", 3)


@pytest.fixture(scope="module")
def split(five_smilers):
    return SubjectSplit.load(five_smilers, silent)


@pytest.fixture(scope="module")
def osvr_table(split):
    return ordinal.compare_methods_by_expression(split).table


@pytest.mark.usefixtures("small_experiments")
def test_every_experiment_prints_a_table_of_numbers_and_draws_its_plot(five_smilers, tmp_path):
    result = CliRunner().invoke(main, [*EXPERIMENTS, str(five_smilers), "-o", str(tmp_path)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert result.stdout.count("\n| --- |") == len(EXPERIMENTS)
    assert "nan" not in result.stdout
    assert {path.stem for path in tmp_path.iterdir()} == set(EXPERIMENTS)


def test_nobody_both_trains_and_tests(split):
    assert set(split.training.labels.subjects).isdisjoint(split.test.labels.subjects)


def test_each_smile_gives_one_run(osvr_table):
    header, *_, run_counts = osvr_table
    assert run_counts[header.index("Happiness")] == "3 / 2"


def test_osvr_follows_a_smile_from_two_labels_a_run(osvr_table):
    header, *rows = osvr_table
    (weak_osvr,) = [row for row in rows if row[:2] == ["weak", "osvr-l2"]]
    assert float(weak_osvr[header.index("Mean PCC")]) > 0.75


@pytest.mark.parametrize("basis", ["shared", "per-au"])
def test_the_experiments_fit_the_models_that_training_makes(split, basis):
    corpus = replace(split.training, clips=split.training.clips[:1])
    (group,) = train(corpus, TrainingPlan(basis=basis, features="plain")).head_groups
    codes = group.scaled(split.test.features, None) @ group.encoder.T
    trained_scores = codes @ group.weights.T + group.bias

    draw = Draw.of(corpus, split.test)
    np.testing.assert_allclose(draw.kjre_scores(draw.forms[basis]), trained_scores, atol=1e-3)
