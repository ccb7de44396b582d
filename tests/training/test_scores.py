import json
from pathlib import Path

import numpy as np
import pytest

from rtau.datasets.labels import Labels
from rtau.training.report import FILES, write_report
from rtau.training.scores import score_table, scores

NAN = np.nan


def labelled(subjects, **columns):
    rows = np.arange(len(subjects)) + 1
    values = np.array(list(columns.values()), float).T
    return Labels(Path("l.csv"), tuple(columns), (Path("/v.mp4"),) * len(rows), rows, tuple(subjects), rows, values)


def test_figures_are_those_of_the_worked_example_and_skip_unlabelled_cells():
    labels = labelled("aaabbbb", AU12=[0, 0, 1, 2, 3, 5, NAN], AU25=[NAN] * 5 + [1, 3])
    figures = scores(labels, np.array([[0.5, 0, 1, 1.5, 2, 3, 4], [5, 5, 5, 5, 5, 2, 4]]).T)
    assert figures["aus"]["AU12"] == pytest.approx({"icc": 0.837838, "pcc": 0.985867, "mae": 2 / 3, "n": 6}, abs=1e-6)
    assert figures["aus"]["AU25"] == pytest.approx({"icc": 1, "pcc": 1, "mae": 1, "n": 2})
    assert figures["mean"] == pytest.approx({"icc": 0.918919, "pcc": 0.992934, "mae": 5 / 6}, abs=1e-6)
    assert (figures["frames"], figures["subjects"]) == (7, 2)
    assert figures["intervals"]["aus"]["AU12"]["mae"] == pytest.approx([0.5 / 3, 3.5 / 3])  # each subject alone


def test_an_undefined_figure_is_null_and_stays_out_of_the_mean():
    labels = labelled("aaa", AU05=[0, 0, 0], AU12=[0, 1, 2], AU14=[NAN] * 3)
    figures = json.loads(json.dumps(scores(labels, np.array([[0, 0, 0], [0, 1, 2], [1, 2, 3.0]]).T), allow_nan=False))
    assert figures["aus"]["AU05"] == {"icc": None, "pcc": None, "mae": 0, "n": 3}
    assert figures["aus"]["AU14"] == {"icc": None, "pcc": None, "mae": None, "n": 0}
    assert figures["mean"] == pytest.approx({"icc": 1, "pcc": 1, "mae": 0})
    assert figures["intervals"]["mean"] == {"icc": None, "pcc": None, "mae": None}
    assert score_table(figures).splitlines()[1].split()[-4:] == ["3", "-", "-", "0.000"]


@pytest.mark.filterwarnings("error")
def test_a_report_keeps_names_as_text_and_draws_outputs_without_labels(tmp_path):
    labels = labelled(["=1+1", "$\\frac$", "田中\x1b"], **{"@a$_$": [0, 1, 2], "AU14": [NAN] * 3})
    predicted = np.array([[0.25, 1, 2], [1, 1, 1]]).T
    write_report(tmp_path, labels, predicted, scores(labels, predicted))
    assert sorted(path.name for path in tmp_path.iterdir() if ".meta." not in path.name) == sorted(FILES)
    header, first = (tmp_path / "predictions.csv").read_text(encoding="utf-8").splitlines()[:2]
    assert header == "video,frame,subject,'@a$_$_label,'@a$_$_predicted,AU14_label,AU14_predicted"
    assert first.endswith("v.mp4,1,'=1+1,0,0.25,,1")
