"""A data folder made of one short clip."""

import shutil

import numpy as np
import pytest


@pytest.fixture(scope="session")
def five_smilers(clip, tmp_path_factory):
    """A data folder of five people who smile alike: faintly at first, and broadly by frame 76.

    Each has one video of 90 frames, of which 18 are labelled.
    """
    folder = tmp_path_factory.mktemp("data")
    (folder / "pedfe").mkdir()
    labels = ["video,frame,subject,AU12"]
    ratings = ["PEDFE_code,Emotion"]
    for person in range(5):
        stem = f"{person}_fs_1"
        shutil.copy(clip, folder / "pedfe" / f"{stem}.mp4")
        ratings.append(f"{stem},Happiness")
        for frame in range(1, 91, 5):
            intensity = np.interp(frame, [45, 76], [0, 5])
            labels.append(f"pedfe/{stem}.mp4,{frame},P{person},{intensity:.1f}")
    (folder / "labels.csv").write_text("\n".join(labels))
    (folder / "pedfe" / "ratings.csv").write_text("\n".join(ratings))
    return folder
