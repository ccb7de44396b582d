"""The figures of docs/channels.md: gaze, head rotation, position and blend shapes, on people outside the training data.

python benchmarks/channels.py DATA
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from common import against
from sklearn.metrics import roc_auc_score

import rtau
from rtau.results import SHAPES

POINTING_FOV = 12  # degrees: 80 pixels between the eye corners, at about 2 m
FITTED_ON = 7  # the people of Pointing'04 up to this number served to set constants


def read(images, **settings):
    """The face in each picture, or None."""
    with rtau.Estimator(**settings) as estimator:
        for image in images:
            estimator.reset()
            yield next(iter(estimator.update(image, 0).faces), None)


def with_faces(rows: pd.DataFrame, data: Path, **settings) -> pd.DataFrame:
    images = (cv2.imread(data / video) for video in rows["video"])
    return rows.assign(face=list(read(images, **settings))).dropna(subset="face")


def tell(name: str, figure: float) -> None:
    print(f"{name:66}{figure:8.3f}")


def gaze(photographs: pd.DataFrame) -> None:
    known = photographs["face"].map(lambda face: face.gaze is not None)
    rows = photographs[known & (photographs["gaze"] != "N")]
    looks, at_camera = np.array([face.gaze.from_camera for face in rows["face"]]), (rows["gaze"] == "C").to_numpy()
    degrees, contact = np.degrees(np.arcsin(np.hypot(*looks.T))), np.array([face.gaze.contact for face in rows["face"]])
    labelled = np.array([(("R" in way) - ("L" in way), ("D" in way) - ("U" in way)) for way in rows["gaze"]])
    print(f"Gaze: {at_camera.sum()} photographs look into the camera and {(~at_camera).sum()} do not (model-labelled)")
    against("  into the camera: mean degrees from it", degrees[at_camera].mean(), 7)
    against("  elsewhere: median degrees from it", np.median(degrees[~at_camera]), 15, least=True)
    against("  AUC of eye_contact", roc_auc_score(at_camera, contact), 0.95, least=True)
    against("  AUC of the angle", roc_auc_score(at_camera, -degrees), 0.95, least=True)
    against("  the right sign, on each labelled axis", (np.sign(looks) == labelled)[labelled != 0].mean(), 0.92, True)
    tell("  eye_contact on the right side of 0.5", ((contact > 0.5) == at_camera).mean())
    tell("  empty, of those whose gaze could be labelled", 1 - known[photographs["gaze"] != "N"].mean())
    tell("  empty, of shut eyes", 1 - known[photographs["AU45"] == 5].mean())
    tell("  empty, of hidden eyes", 1 - known[photographs["marks"].str.contains("noeyes")].mean())


def shapes(photographs: pd.DataFrame) -> None:
    weights = pd.DataFrame([face.shapes for face in photographs["face"]], photographs.index, SHAPES)
    labels = photographs.filter(regex="^AU")
    resting = weights[(labels.max(axis=1) == 0) & labels.notna().all(axis=1) & (photographs["gaze"] == "C")]
    resting = resting.loc[:, ~resting.columns.str.startswith("eyeLook")]  # a turned head has its eyes to one side
    smiles = weights.loc[labels["AU12"] >= 4, ["mouthSmileLeft", "mouthSmileRight"]].min(axis=1)
    shut = weights.loc[labels["AU45"] == 5, ["eyeBlinkLeft", "eyeBlinkRight"]].min(axis=1)
    print(f"Shapes: {len(resting)} resting faces, {len(smiles)} broad smiles, {len(shut)} shut eyes (model-labelled)")
    against("  at rest: median of a face's greatest shape", resting.max(axis=1).median(), 0.15)
    tell("    share with every shape under 0.15", (resting.max(axis=1) < 0.15).mean())
    against("  broad smile: median of the weaker side", smiles.median(), 0.6, least=True)
    tell("    share above 0.6", (smiles > 0.6).mean())
    against("  shut eyes: median of the weaker side", shut.median(), 0.8, least=True)
    tell("    share above 0.8", (shut > 0.8).mean())


def rotation(data: Path) -> None:
    poses = pd.read_csv(data / "pointing/angles.csv").query("subject > @FITTED_ON")
    for fov in (POINTING_FOV, None):
        rows = with_faces(poses, data, fov=fov, include="gaze")
        rx, ry, _ = np.transpose([face.pose for face in rows["face"]])
        pan, tilt = np.degrees([np.arctan2(np.sin(ry), np.cos(rx) * np.cos(ry)), -np.arcsin(np.sin(rx) * np.cos(ry))])
        near = (rows["pan"].abs() <= 30) & (rows["tilt"].abs() <= 15)
        print(f"Pointing'04, fov {fov}: {len(rows)} of {len(poses)} pictures; mean absolute error in degrees")
        for name, misses in (("pan", (pan - rows["pan"]).abs()), ("tilt", (tilt - rows["tilt"]).abs())):
            tell(f"  head {name}", misses.mean())
            tell(f"  head {name}, within 30 of pan and 15 of tilt", misses[near].mean())
        seen = rows[near & rows["face"].map(lambda face: face.gaze is not None)]
        angles = -np.degrees([face.gaze.angles for face in seen["face"]])
        for name, read_out in zip(("pan", "tilt"), angles.T, strict=True):
            tell(f"  gaze against the {name} of the marker, in that range", (read_out - seen[name]).abs().mean())
            tell("    degrees read for each of the marker's", np.polyfit(seen[name], read_out, 1)[0])


def position(photographs: pd.DataFrame, data: Path) -> None:
    def distances(scale: float) -> np.ndarray:
        moved = np.array([[scale, 0, 320 - 112 * scale], [0, scale, 240 - 112 * scale]])
        images = (cv2.warpAffine(cv2.imread(data / video), moved, (640, 480)) for video in photographs["video"][:100])
        return np.array([face.position.z if face else np.nan for face in read(images, include="position")])

    misses = pd.Series(np.abs(distances(0.75) / distances(1.5) / 2 - 1)).dropna()
    print(f"Position: {len(misses)} photographs at two sizes")
    against("  half the size against twice as far: median relative error", misses.median(), 0.1)
    tell("    share within 10%", (misses < 0.1).mean())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    labelled = pd.read_csv(data / "fairface/people.csv").fillna({"marks": ""})
    checked = with_faces(labelled.merge(pd.read_csv(data / "fairface-check.csv")), data, include="gaze,shapes")
    gaze(checked)
    shapes(checked)
    rotation(data)
    position(checked, data)
