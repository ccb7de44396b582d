"""The figures for gaze, pose and blend shapes: python -m benchmarks.channels DATA

It measures gaze, head rotation, position and blend shapes, on people outside the training data.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pandas as pd
from scipy.signal import find_peaks
from sklearn.metrics import roc_auc_score

import rtau
from benchmarks.common import read_photograph, show
from rtau.results import SHAPES

# A FairFace photograph's `gaze` label is one of these, or the directions in which the eyes look: L, R, U and D.
AT_CAMERA = "C"
GAZE_NOT_LABELLED = "N"

FAIRFACE_PX = 224  # the side of a photograph
POSITION_PHOTOGRAPHS = 100
WEBCAM_SIZE = (640, 480)  # width and height, in pixels

POINTING_FOV_DEGREES = 12  # 80 pixels between the eye corners, at about 2 m
LAST_DESIGN_SUBJECT = 7  # the people of Pointing'04 up to this number served to set constants
FRONTAL_PAN_DEGREES = 30
FRONTAL_TILT_DEGREES = 15

# Seconds from the peak of a blink.
BEFORE_BLINK_S = (-0.3, -0.14)
DURING_BLINK_S = (-0.14, 0.34)
AFTER_BLINK_S = (0.34, 0.54)


def read_faces(images: Iterable[np.ndarray], **settings: Any) -> list[rtau.Face | None]:
    """The face in each picture, or None. The pictures are unrelated, so nothing carries over between them."""
    faces = []
    with rtau.Estimator(**settings) as estimator:
        for image in images:
            estimator.reset()
            result = estimator.update(image, 0)
            faces.append(result.faces[0] if result.faces else None)
    return faces


def with_faces(photographs: pd.DataFrame, data: Path, **settings: Any) -> pd.DataFrame:
    """The rows whose picture shows a face, with that in the new column `face`."""
    images = (read_photograph(data / name) for name in photographs["video"])
    return photographs.assign(face=read_faces(images, **settings)).dropna(subset="face")


def has_gaze(photographs: pd.DataFrame) -> pd.Series:
    return photographs["face"].map(lambda face: face.gaze is not None)


def direction_of(gaze_label: str) -> tuple[int, int]:
    """Rightwards and downwards, each as -1, 0 or 1."""
    rightwards = ("R" in gaze_label) - ("L" in gaze_label)
    downwards = ("D" in gaze_label) - ("U" in gaze_label)
    return rightwards, downwards


def report_gaze(photographs: pd.DataFrame) -> None:
    compared = photographs[has_gaze(photographs) & (photographs["gaze"] != GAZE_NOT_LABELLED)]
    is_at_camera = (compared["gaze"] == AT_CAMERA).to_numpy()
    from_camera = np.array([face.gaze.from_camera for face in compared["face"]])  # (photographs, 2)
    degrees = np.degrees(np.arcsin(np.hypot(*from_camera.T)))
    eye_contact = np.array([face.gaze.contact for face in compared["face"]])
    directions = np.array([direction_of(label) for label in compared["gaze"]])  # (photographs, 2)
    has_right_sign = np.sign(from_camera) == directions

    counts = f"{is_at_camera.sum()} photographs look into the camera and {(~is_at_camera).sum()} do not"
    print(f"Gaze: {counts} (model-labelled)")
    show("  into the camera: mean degrees from it", degrees[is_at_camera].mean(), at_most=7)
    show("  elsewhere: median degrees from it", np.median(degrees[~is_at_camera]), at_least=15)
    show("  AUC of eye_contact", roc_auc_score(is_at_camera, eye_contact), at_least=0.95)
    show("  AUC of the angle", roc_auc_score(is_at_camera, -degrees), at_least=0.95)
    show("  the right sign, on each labelled axis", has_right_sign[directions != 0].mean(), at_least=0.92)
    show("  eye_contact on the right side of 0.5", ((eye_contact > 0.5) == is_at_camera).mean())


def report_empty_gaze(photographs: pd.DataFrame) -> None:
    """How often rtau gives no gaze, where it should give one and where it should not."""
    is_empty = ~has_gaze(photographs)
    show("  empty, of those whose gaze could be labelled", is_empty[photographs["gaze"] != GAZE_NOT_LABELLED].mean())
    show("  empty, of shut eyes", is_empty[photographs["AU45"] == 5].mean())
    show("  empty, of hidden eyes", is_empty[photographs["marks"].str.contains("noeyes")].mean())


def report_shapes(photographs: pd.DataFrame) -> None:
    shapes = pd.DataFrame([face.shapes for face in photographs["face"]], index=photographs.index, columns=SHAPES)
    labels = photographs.filter(regex="^AU")
    is_at_rest = (labels == 0).all(axis=1) & (photographs["gaze"] == AT_CAMERA)
    is_expression = ~shapes.columns.str.startswith("eyeLook")  # a turned head has its eyes to one side
    at_rest = shapes.loc[is_at_rest, is_expression].max(axis=1)
    smiles = shapes.loc[labels["AU12"] >= 4, ["mouthSmileLeft", "mouthSmileRight"]].min(axis=1)
    shut_eyes = shapes.loc[labels["AU45"] == 5, ["eyeBlinkLeft", "eyeBlinkRight"]].min(axis=1)

    counts = f"{len(at_rest)} resting faces, {len(smiles)} broad smiles, {len(shut_eyes)} shut eyes"
    print(f"Shapes: {counts} (model-labelled)")
    show("  at rest: median of a face's greatest shape", at_rest.median(), at_most=0.15)
    show("    share with every shape under 0.15", (at_rest < 0.15).mean())
    show("  broad smile: median of the weaker side", smiles.median(), at_least=0.6)
    show("    share above 0.6", (smiles > 0.6).mean())
    show("  shut eyes: median of the weaker side", shut_eyes.median(), at_least=0.8)
    show("    share above 0.8", (shut_eyes > 0.8).mean())


def head_degrees(faces: Iterable[rtau.Face]) -> dict[str, np.ndarray]:
    """Each head's pan and tilt, as Pointing'04 defines them."""
    rx, ry, _ = np.array([face.pose for face in faces]).T
    pan = np.arctan2(np.sin(ry), np.cos(rx) * np.cos(ry))
    tilt = -np.arcsin(np.sin(rx) * np.cos(ry))
    return {"pan": np.degrees(pan), "tilt": np.degrees(tilt)}


def gaze_degrees(photographs: pd.DataFrame) -> dict[str, np.ndarray]:
    """The pan and tilt of each face's gaze, with the signs of Pointing'04."""
    pan, tilt = -np.degrees([face.gaze.angles for face in photographs["face"]]).T
    return {"pan": pan, "tilt": tilt}


def report_rotation(data: Path, fov: float | None) -> None:
    """Against Pointing'04, whose people turned to markers at known angles."""
    listed = pd.read_csv(data / "pointing/angles.csv")
    listed = listed[listed["subject"] > LAST_DESIGN_SUBJECT]
    found = with_faces(listed, data, fov=fov, include="gaze")
    is_frontal = (found["pan"].abs() <= FRONTAL_PAN_DEGREES) & (found["tilt"].abs() <= FRONTAL_TILT_DEGREES)
    frontal_range = f"within {FRONTAL_PAN_DEGREES} of pan and {FRONTAL_TILT_DEGREES} of tilt"

    print(f"Pointing'04, fov {fov}: {len(found)} of {len(listed)} pictures; mean absolute error in degrees")
    for axis, degrees in head_degrees(found["face"]).items():
        errors = (degrees - found[axis]).abs()
        show(f"  head {axis}", errors.mean())
        show(f"  head {axis}, {frontal_range}", errors[is_frontal].mean())
    frontal = found[is_frontal & has_gaze(found)]
    for axis, degrees in gaze_degrees(frontal).items():
        slope, _ = np.polyfit(frontal[axis], degrees, 1)
        show(f"  gaze against the {axis} of the marker, in that range", (degrees - frontal[axis]).abs().mean())
        show("    degrees read for each of the marker's", slope)


def distances_at_scale(paths: list[Path], scale: float) -> np.ndarray:
    """How far each face reads when its photograph is scaled and centred in a webcam's frame. NaN without a face."""
    left, top = (np.array(WEBCAM_SIZE) - scale * FAIRFACE_PX) / 2
    transform = np.array([[scale, 0, left], [0, scale, top]])
    images = (cv2.warpAffine(read_photograph(path), transform, WEBCAM_SIZE) for path in paths)
    faces = read_faces(images, include="position")
    return np.array([face.position.z if face and face.position else np.nan for face in faces])


def report_position(photographs: pd.DataFrame, data: Path) -> None:
    """A face at half the size should read twice as far."""
    paths = [data / name for name in photographs["video"].head(POSITION_PHOTOGRAPHS)]
    distance_ratios = distances_at_scale(paths, 0.75) / distances_at_scale(paths, 1.5)
    errors = pd.Series(np.abs(distance_ratios / 2 - 1)).dropna()
    print(f"Position: {len(errors)} photographs at two sizes")
    show("  half the size against twice as far: median relative error", errors.median(), at_most=0.1)
    show("    share within 10%", (errors < 0.1).mean())


def blink_times(path: Path) -> np.ndarray:
    """The seconds of the peaks of unsmoothed AU45, apart from those too near either end of the clip."""
    table = rtau.process(path, smooth_ms=0)
    peaks, _ = find_peaks(table["AU45_r"], prominence=1, wlen=20)
    times = table["timestamp"].to_numpy()
    is_whole = (times[peaks] + BEFORE_BLINK_S[0] >= 0) & (times[peaks] + AFTER_BLINK_S[1] <= times[-1])
    return times[peaks[is_whole]]


def dives(path: Path, blinks: np.ndarray, lag_ms: float) -> list[float]:
    """For each blink, the degrees by which gaze falls below its levels both before and after."""
    degrees_down = {}
    for result in rtau.stream(path, include="gaze", lag_ms=lag_ms):
        if result.faces and result.faces[0].gaze:
            degrees_down[result.time] = np.degrees(result.faces[0].gaze.angles[1])
    down = pd.Series(degrees_down)
    found = []
    for peak in blinks:
        before, during, after = (
            down.loc[peak + start : peak + end] for start, end in (BEFORE_BLINK_S, DURING_BLINK_S, AFTER_BLINK_S)
        )
        found.append(during.max() - np.fmax(before.median(), after.median()))
    return found


def report_blinks(data: Path) -> None:
    """On the odd-numbered talkers. The others served to set the constants."""
    blinks = {path: blink_times(path) for path in sorted((data / "talk").glob("*[13579].*"))}
    print(f"Gaze in {sum(map(len, blinks.values()))} blinks of {len(blinks)} talkers: degrees by which it dives")
    for name, lag_ms in {"live": 0, "in a file": 1000}.items():
        degrees = np.concatenate([dives(path, times, lag_ms) for path, times in blinks.items()])
        show(f"  {name}: median", np.nanmedian(degrees), at_most=2)
        show(f"  {name}: greatest", np.nanmax(degrees))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data

    people = pd.read_csv(data / "fairface/people.csv").fillna({"marks": ""})
    au_labels = pd.read_csv(data / "fairface-check.csv")
    photographs = with_faces(people.merge(au_labels), data, include="gaze,shapes")
    report_gaze(photographs)
    report_empty_gaze(photographs)
    report_blinks(data)
    report_shapes(photographs)
    report_rotation(data, fov=POINTING_FOV_DEGREES)
    report_rotation(data, fov=None)
    report_position(photographs, data)


if __name__ == "__main__":
    main()
