"""A study's pairs, their synchrony and their speech, from made-up tables."""

from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.ndimage import gaussian_filter1d

import rtau
from rtau.cli import main
from rtau.results import AUS
from rtau.study.trial import Trial
from tests.rig import face

FPS = 10
NOISE = gaussian_filter1d(np.random.default_rng(0).normal(size=80 * FPS), 4)
SMILE = np.clip(NOISE / NOISE.std() + 0.5, 0, 5)
PEOPLE = {"<Ann>": "left", "Ben": "right"}


def write(path, delays_s, people=None):
    """Everyone smiles alike, each that much later. The first speaks for the first quarter of the minute."""
    names = tuple(people or ())
    settings = {"people": people} if people else {}
    table = rtau.TableOutput(path)
    table.open(rtau.Run(AUS, "0" * 64, "call.mp4", settings, len(delays_s), include=("speech",), people=names))
    for index in range(60 * FPS):
        faces = []
        for face_id, delay_s in enumerate(delays_s):
            speaks = face_id == 0 and index < 15 * FPS
            shown = face(face_id, AU12=SMILE[10 * FPS + index - round(delay_s * FPS)], AU25=2.0 * speaks)
            faces.append(replace(shown, speaking=0.9 if speaks else 0.1))
        table.write(rtau.Result(index + 1, index / FPS, tuple(faces)))
    table.close(True)


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    write(folder / "call.csv", [0.8, 0], PEOPLE)
    return folder


def test_named_people_are_subjects_and_a_pair(call):
    study = rtau.Study.load(call)
    assert study.trials.subject.tolist() == list(PEOPLE) and study.trials.usable.all()
    [pair] = study.synchrony("au12").to_dict("records")
    assert (pair["first"], pair["second"], pair["lag"], pair["leader"]) == ("<Ann>", "Ben", -0.8, "Ben")
    assert pair["p"] < 0.01


def test_the_windows_correlations_peak_at_that_lag(call):
    correlations = rtau.Study.load(call).cross_correlation(window=20, max_lag=1).pivot_table("r", "lag", "timestamp")
    assert correlations.shape == (41, 2) and set(correlations.idxmax()) == {-0.8}


def test_the_summary_tells_speech_from_silence(call):
    ann, ben = rtau.Study.load(call).trials.to_dict("records")
    assert (ann["speaking_share"], ann["AU25_speaking"], ann["AU25_silent"]) == (0.25, 2, 0)
    assert ben["speaking_share"] == 0 and np.isnan(ben["AU25_speaking"])


def test_the_report_has_both_and_keeps_names_as_text(call, tmp_path):
    result = CliRunner().invoke(main, ["report", str(call), "-o", str(tmp_path / "r.html")], catch_exceptions=False)
    page = (tmp_path / "r.html").read_text()
    assert result.exit_code == 0 and 'id="speech"' in page and 'id="synchrony"' in page
    assert "&lt;Ann&gt;: 25%" in page and "<td>-0.80</td>" in page and "<Ann>" not in page


def test_two_faces_of_one_table_are_a_pair(tmp_path):
    write(tmp_path / "call.csv", [0, 0.5])
    assert rtau.Study.load(tmp_path).synchrony()[["leader", "lag"]].to_numpy().tolist() == [["face 0", 0.5]]


def test_two_recordings_are_paired_by_hand_or_by_the_manifest(tmp_path):
    write(tmp_path / "a.csv", [0])
    write(tmp_path / "b.csv", [0.5 - 7])  # half a second behind, in a video that began 7 s later
    with pytest.raises(rtau.SettingError, match="no two people"):
        rtau.Study.load(tmp_path).synchrony()
    assert rtau.Study.load(tmp_path).synchrony(between=(1, 2), offset=7).lag.tolist() == [0.5]

    labels = [
        {"trial": 1, "video": "a", "subject": "A"},
        {"trial": 2, "video": "b", "subject": "B", "pair_offset": "7"},
    ]
    trials = [Trial({**own, "pair": "p1"}, tmp_path / f"{own['video']}.csv") for own in labels]
    assert rtau.Study(tmp_path, trials).synchrony()[["leader", "lag"]].to_numpy().tolist() == [["A", 0.5]]


@pytest.mark.parametrize(
    "arguments",
    [
        {"output": "AU99"},
        {"output": "gaze_angle_x"},
        {"window": 0},
        {"window": 4, "max_lag": 3},
        {"offset": 2},
        {"between": "Ben"},
        {"between": ("Ben", "Eve")},
        {"between": ("Ben", 2)},
    ],
)
def test_a_wrong_request_is_refused(call, arguments):
    with pytest.raises(rtau.SettingError):
        rtau.Study.load(call).synchrony(**arguments)
