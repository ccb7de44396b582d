"""The figures of an evaluation: as JSON, as a table and as a report folder."""

import json
from pathlib import Path

import numpy as np
import pytest

from rtau.datasets.labels import Labels
from rtau.learn.intervals import MIN_SUBJECTS
from rtau.training.report import FILES, write_report
from rtau.training.scores import FURTHER_METRICS, METRICS, score_table, scores

NAN = np.nan
NO_INTERVALS = dict.fromkeys(METRICS)


def main(figures):
    return {key: value for key, value in figures.items() if key not in FURTHER_METRICS}


def labelled(subjects, **columns):
    rows = np.arange(len(subjects)) + 1
    return Labels(
        path=Path("l.csv"),
        names=tuple(columns),
        videos=(Path("/v.mp4"),) * len(rows),
        frames=rows,
        subjects=tuple(subjects),
        lines=rows,
        values=np.array(list(columns.values()), float).T,
    )


def noisy_scores(subject_count):
    rng = np.random.default_rng(0)
    truth = rng.uniform(0, 5, 10 * subject_count)
    labels = labelled(np.repeat(range(subject_count), 10).astype(str), AU12=truth)
    return scores(labels, np.clip(rng.normal(truth), 0, 5)[:, None])


def test_figures_are_those_of_the_worked_example_and_skip_unlabelled_cells():
    labels = labelled("aaabbbb", AU12=[0, 0, 1, 2, 3, 5, NAN], AU25=[NAN] * 5 + [1, 3])
    figures = scores(labels, np.array([[0.5, 0, 1, 1.5, 2, 3, 4], [5, 5, 5, 5, 5, 2, 4]]).T)
    assert main(figures["aus"]["AU12"]) == pytest.approx(
        {"icc": 0.837838, "pcc": 0.985867, "mae": 2 / 3, "n": 6}, abs=1e-6
    )
    assert main(figures["aus"]["AU25"]) == pytest.approx({"icc": 1, "pcc": 1, "mae": 1, "n": 2})
    assert main(figures["mean"]) == pytest.approx({"icc": 0.918919, "pcc": 0.992934, "mae": 5 / 6}, abs=1e-6)
    assert (figures["frames"], figures["subjects"]) == (7, 2)


def test_an_undefined_figure_is_null_and_stays_out_of_the_mean():
    labels = labelled("aaa", AU05=[0, 0, 0], AU12=[0, 1, 2], AU14=[NAN] * 3)
    predicted = np.array([[0, 0, 0], [0, 1, 2], [1, 2, 3.0]]).T
    figures = json.loads(json.dumps(scores(labels, predicted), allow_nan=False))
    assert main(figures["aus"]["AU05"]) == {"icc": None, "pcc": None, "mae": 0, "n": 3}
    assert main(figures["aus"]["AU14"]) == {"icc": None, "pcc": None, "mae": None, "n": 0}
    assert main(figures["mean"]) == pytest.approx({"icc": 1, "pcc": 1, "mae": 0})
    assert score_table(figures).splitlines()[1].split()[-4:] == ["3", "-", "-", "0.000"]


def test_two_subjects_get_no_interval_and_are_told_how_many_it_takes():
    figures = noisy_scores(2)
    assert figures["intervals"] == {"mean": NO_INTERVALS, "aus": {"AU12": NO_INTERVALS}}
    assert f"{MIN_SUBJECTS} subjects" in figures["note"]
    assert figures["note"] in score_table(figures)
    assert "[" not in score_table(figures)


def test_enough_subjects_get_an_interval_around_each_figure():
    figures = noisy_scores(MIN_SUBJECTS)
    for metric, (low, high) in figures["intervals"]["aus"]["AU12"].items():
        assert -1 < low < figures["aus"]["AU12"][metric] < high
        assert f"[{low:z.2f}, {high:z.2f}]" in score_table(figures)


@pytest.fixture(scope="module")
def awkward_report(tmp_path_factory):
    """The folder of a report on names that a spreadsheet or Matplotlib would obey, and an output without labels."""
    folder = tmp_path_factory.mktemp("report")
    labels = labelled(["=1+1", "$\\frac$", "田中\x1b"], **{"@a$_$": [0, 1, 2], "AU14": [NAN] * 3})
    predicted = np.array([[0.25, 1, 2], [1, 1, 1]]).T
    write_report(folder, labels, predicted, scores(labels, predicted))
    return folder


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_a_report_is_drawn_whatever_the_names_and_labels(awkward_report):
    written = [path.name for path in awkward_report.iterdir() if ".meta." not in path.name]
    assert sorted(written) == sorted(FILES)


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_the_predictions_keep_names_as_text(awkward_report):
    header, first, *_ = (awkward_report / "predictions.csv").read_text(encoding="utf-8").splitlines()
    assert header == "video,frame,subject,'@a$_$_label,'@a$_$_predicted,AU14_label,AU14_predicted"
    assert first.endswith("v.mp4,1,'=1+1,0,0.25,,1")
