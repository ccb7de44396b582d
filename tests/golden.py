"""The jobs whose results with the default model are stored in `data/golden_default`.

When readings change on purpose, store them again with `python -m tests.golden`.
"""

import tempfile
from pathlib import Path

import cv2
import pandas as pd

import rtau
from rtau.assets import SAMPLE_CLIP

FOLDER = Path(__file__).parent / "data" / "golden_default"
FRAME_STEP = 10  # only every tenth row is stored
PHOTOGRAPH_FRAMES = (10, 40, 240, 280, 340, 400, 460)
TRIGGER = "smile: AU12 > 2 for 300ms"


def plain():
    return rtau.process(SAMPLE_CLIP, include="sides,hidden,gaze,position,mouth")


def calibrated():
    return rtau.process(SAMPLE_CLIP, neutral="auto")


def refitted():
    return rtau.process(SAMPLE_CLIP, refit=True)


def live():
    """The smoother sees only the past, and the calibration starts once its seconds have passed."""
    rows = []
    with rtau.Estimator(neutral="10-10.6") as estimator:
        for frame in rtau.frames(SAMPLE_CLIP):
            for face in estimator.update(frame.image, frame.time).faces:
                intensities = {f"{name}_r": value for name, value in face.aus.items()}
                rows.append({"frame": frame.number, "face_id": face.id, **intensities})
    return pd.DataFrame(rows)


def photographs():
    """Each picture is read on its own, so the tracker's jitter plays no part."""
    with tempfile.TemporaryDirectory() as folder:
        for frame in rtau.frames(SAMPLE_CLIP):
            if frame.number in PHOTOGRAPH_FRAMES:
                cv2.imwrite(f"{folder}/{frame.number}.png", frame.image)
        return rtau.process(folder, include="all")


def events():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "events.csv")
        rtau.process(SAMPLE_CLIP, triggers=TRIGGER, outputs=[rtau.EventsOutput(path)])
        return pd.read_csv(path)


VIDEO_JOBS = (plain, calibrated, refitted, live)


def stored(job):
    return pd.read_csv(FOLDER / f"{job.__name__}.csv")


def thinned(table):
    return table[table.frame % FRAME_STEP == 1].reset_index(drop=True)


if __name__ == "__main__":
    for job in (*VIDEO_JOBS, photographs, events):
        table = thinned(job()) if job in VIDEO_JOBS else job()
        table.to_csv(FOLDER / f"{job.__name__}.csv", index=False, float_format="%.6g")
