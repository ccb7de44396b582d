"""MediaPipe's two face detectors."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from rtau.face.networks import Network
from rtau.face.picture import Picture
from rtau.face.region import Region

MARGIN = 1.5  # the mesh expects a crop this many times the size of the face
_MERGE = 0.3  # boxes that overlap more than this, as intersection over union, are one face


class Detection(NamedTuple):
    region: Region  # the crop for the mesh
    score: float  # 0-1


class Detector:
    """The `near` one is a third of the cost, and sees only faces that fill a fifth of its window or more."""

    def __init__(self, near: bool) -> None:
        self._network = Network("near" if near else "far")
        self._size, threshold, grids = (128, 0.5, [(16, 2), (8, 6)]) if near else (192, 0.6, [(48, 1)])
        self._least = math.log(threshold / (1 - threshold))
        self._anchors = np.concatenate(
            [
                np.repeat(np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5, each, 0) / cells
                for cells, each in grids
            ]
        )

    def detect(self, picture: Picture, window: Region) -> list[Detection]:
        """The faces that are roughly upright in `window`, the surest first."""
        network = self._network
        pixels = window.cut(picture.pixels, self._size, picture.to_rgb, cv2.BORDER_CONSTANT)
        cv2.addWeighted(pixels, 2 / 255, pixels, 0, -1, network.inputs[0]()[0], cv2.CV_32F)
        network.run()
        logits = network.outputs[1]().ravel()
        found = np.flatnonzero(logits > self._least)
        if not len(found):
            return []
        scores = 1 / (1 + np.exp(-logits[found].astype(float)))
        points = (
            network.outputs[0]()[0, found, :8].astype(float).reshape(-1, 4, 2) / self._size
        )  # centre, size, and the two eyes
        points[:, [0, 2, 3]] += self._anchors[found, None]
        low, high, areas = points[:, 0] - points[:, 1] / 2, points[:, 0] + points[:, 1] / 2, points[:, 1].prod(axis=1)
        faces, left = [], np.ones(len(found), bool)
        for best in np.argsort(-scores):
            if left[best] and areas[best] > 0:
                shared = np.maximum(np.minimum(high, high[best]) - np.maximum(low, low[best]), 0).prod(axis=1)
                same = left & (shared > _MERGE * (areas + areas[best] - shared))
                left &= ~same
                centre, size, right_eye, left_eye = np.average(points[same], axis=0, weights=scores[same])
                x, y = window.to_image(*centre.tolist())
                angle = window.angle + math.atan2(*(left_eye - right_eye)[::-1])
                faces.append(
                    Detection(Region(x, y, MARGIN * float(max(size)) * window.side, angle), float(scores[best]))
                )
        return faces
