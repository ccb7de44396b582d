"""From pixels to numbers, against what the releases made of the bundled clip. CI runs these on two Pythons."""

import io
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rtau
from rtau.assets import SAMPLE_CLIP
from rtau.face.features import FeatureExtractor, aligned_crop
from rtau.face.picture import as_picture
from tests import golden as jobs

STORED = Path(__file__).parent / "data"


@pytest.mark.parametrize(("row", "name"), [(0, "frown"), (1, "rest"), (2, "smile")])
def test_a_picture_gives_the_landmarks_and_the_features_of_face_1(pictures, row, name):
    with rtau.Estimator(STORED / "default_v1.npz") as estimator, np.load(STORED / "golden_face1.npz") as golden:
        landmarks = estimator.update(pictures[name], 0).faces[0].landmarks
        features = FeatureExtractor().describe(aligned_crop(as_picture(pictures[name]), landmarks), landmarks).features
        np.testing.assert_allclose(landmarks, golden["landmarks"][row], atol=0.1)
        assert np.abs(features - golden["features"][row]).mean() < 0.003


@pytest.mark.slow
@pytest.mark.parametrize(("table", "neutral"), [("plain", None), ("calibrated", STORED / "resting_v1.npz")])
def test_a_version_1_model_and_profile_give_the_readings_that_they_always_did(table, neutral):
    golden = pd.read_csv(STORED / f"golden_{table}.csv", index_col="frame")
    made = rtau.process(SAMPLE_CLIP, model=STORED / "default_v1.npz", neutral=neutral, sides=True).set_index("frame")
    misses = (made.loc[golden.index, golden.columns] - golden).abs()
    # Each crop follows from the last, so rounding grows until it is the tracker's own jitter.
    assert misses.iloc[0].max() < 0.03
    assert misses.to_numpy().mean() < 0.03


@pytest.mark.slow
@pytest.mark.parametrize("job", jobs.VIDEO_JOBS, ids=lambda job: job.__name__)
def test_the_default_model_gives_the_stored_readings_of_a_video(job):
    stored = jobs.stored(job)
    made = jobs.thinned(job())
    assert list(made.columns) == list(stored.columns)
    assert made.frame.tolist() == stored.frame.tolist()
    assert made.face_id.tolist() == stored.face_id.tolist()
    misses = (made.filter(regex="_r$") - stored.filter(regex="_r$")).abs()
    assert misses.iloc[0].max() < 0.03
    assert misses.stack().mean() < 0.02  # another processor rounds differently, and that grows into jitter


def test_the_default_model_gives_the_stored_readings_of_photographs_in_every_channel():
    stored = jobs.stored(jobs.photographs)
    made = jobs.photographs()
    assert list(made.columns) == list(stored.columns)
    lengths = stored.filter(regex=r"^(pose_T.|[xyXYZ]_\d+)$").columns
    others = stored.columns.difference([*lengths, "source"])
    np.testing.assert_allclose(made[lengths].astype(float), stored[lengths], atol=1)  # pixels and millimetres
    np.testing.assert_allclose(made[others].astype(float), stored[others], atol=0.03)


@pytest.mark.slow
def test_the_default_model_gives_the_stored_events():
    def strong(events):
        return events[events.peak > 3].sort_values("name")

    stored = strong(jobs.stored(jobs.events))
    made = strong(jobs.events())
    assert made.name.tolist() == stored.name.tolist()
    np.testing.assert_allclose(made[["onset", "offset", "peak"]], stored[["onset", "offset", "peak"]], atol=0.15)


@pytest.mark.slow
def test_another_python_writes_the_same_table():
    python = os.environ.get("OTHER_PYTHON")
    if not python:
        pytest.skip("OTHER_PYTHON names no second Python that has rtau")
    printed = subprocess.check_output([python, "-m", "rtau", "process", SAMPLE_CLIP, "-o", "-"])
    np.testing.assert_allclose(pd.read_csv(io.BytesIO(printed)), rtau.process(SAMPLE_CLIP), atol=0.005)
