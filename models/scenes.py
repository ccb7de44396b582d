"""Made-up pictures for training: a cut-out face set into a real head, and faces with a part hidden."""

import cv2
import numpy as np

from models.augment import blend, clouds, cut_out, skin_colour
from rtau.face.anatomy import PART_POINTS

_OUTLINE = [33, 263, 234, 454, 152, 168]


def transplant(image, landmarks, host, host_landmarks, rng):
    """A face that was cut out on black, among the hair, neck and room of `host`, and in the host's colour."""
    if (face := cut_out(image)) is None:
        return image
    move, _ = cv2.estimateAffinePartial2D(host_landmarks[_OUTLINE, :2], landmarks[_OUTLINE, :2], method=cv2.LMEDS)
    scene = cv2.warpAffine(host, move, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE).astype(np.float32)
    inside = cv2.erode(face, np.ones((3, 3)))
    wide = rng.uniform(0.1, 0.2) * np.ptp(landmarks[:, 0])

    def shading(pixels):
        coarse = cv2.resize(pixels * inside[..., None], (32, 32), interpolation=cv2.INTER_AREA)
        return cv2.GaussianBlur(coarse, (0, 0), wide * 32 / len(image)) + 0.5

    pixels = image.astype(np.float32)
    pixels *= cv2.resize(shading(scene) / shading(pixels), image.shape[1::-1]).clip(0.2, 5)
    return blend(scene, pixels, cv2.blur(inside, (5, 5))).clip(0, 255).astype(np.uint8)


def hide(image, landmarks, other, rng):
    """The picture with something over it or with an edge cut off, and its landmarks. `other` lends its pixels.

    Also, for each part, the share of it that is gone on its worse side and on both.
    """
    height, width = image.shape[:2]
    size, part = float(np.ptp(landmarks[:, 0])), rng.choice(3, p=[0.22, 0.33, 0.45])
    centre = landmarks[np.ravel(PART_POINTS[part]), :2].mean(axis=0) + rng.normal(0, 0.07 * size, 2)
    gone, kind = np.zeros((height, width), np.uint8), rng.random()
    if kind < 0.22:
        line = int(np.clip(centre[1] + size * rng.uniform(-0.12, 0.2) * (-1 if part == 2 else 1), 24, height - 24))
        kept = slice(line) if part == 2 else slice(line, None)
        gone[:] = 1
        gone[kept] = 0
        shares = _shares(gone, landmarks)
        return np.ascontiguousarray(image[kept]), landmarks - np.array([0, kept.start or 0, 0], np.float32), shares
    if kind < 0.55:
        cover = _hand(gone, centre, size, skin_colour(image, landmarks) * rng.uniform(0.65, 1.25), rng)
    else:
        if kind < 0.68 and part == 2:  # a mask
            edge = landmarks[[rng.choice([6, 195, 4]), 345, 323, 397, 379, 152, 150, 172, 93, 116], :2]
            cv2.fillPoly(gone, [np.rint(edge).astype(np.int32)], 1)
        else:
            box = centre.tolist(), (size * rng.uniform(0.35, 1.4), size * rng.uniform(0.15, 0.55)), rng.normal(0, 10)
            if rng.random() < 0.5:
                cv2.ellipse(gone, box, 1, -1)
            else:
                cv2.fillPoly(gone, [cv2.boxPoints(box).astype(np.int32)], 1)
        cover = _material(other, (width, height), rng)
    share = cv2.blur(gone.astype(np.float32), (3, 3))
    return (
        blend(image.astype(np.float32), cover, share).clip(0, 255).astype(np.uint8),
        landmarks,
        _shares(gone, landmarks),
    )


def _hand(gone, centre, size, skin, rng):
    """Four shaded fingers side by side, drawn into `gone`. Returns their colours."""
    angle = rng.uniform(0, np.pi)
    along, across = np.array([np.cos(angle), np.sin(angle)]), np.array([-np.sin(angle), np.cos(angle)])
    thick = size * rng.uniform(0.11, 0.17)
    shade = np.ones(gone.shape, np.float32)
    for finger in range(4):
        middle = centre + across * (finger - 1.5) * thick
        tip = middle - along * size * rng.uniform(0.2, 0.5) + across * (finger - 1.5) * thick * rng.uniform(0, 0.3)
        ends = [np.rint(end).astype(int).tolist() for end in (tip, middle + along * size)]
        cv2.line(gone, *ends, 1, round(thick) + 1)
        cv2.line(shade, *ends, rng.uniform(0.35, 0.8), round(thick) + 1)
        cv2.line(shade, *ends, rng.uniform(0.9, 1.1), max(round(0.75 * thick), 1))
    shade = cv2.GaussianBlur(shade, (0, 0), max(thick * rng.uniform(0.05, 0.15), 0.5))
    return (0.6 * skin + 0.4 * clouds(gone.shape[::-1], rng, 8, skin)).astype(np.float32) * shade[..., None]


def _material(other, size, rng):
    if (kind := rng.random()) < 0.25:
        return np.full((*size[::-1], 3), rng.choice([0, 20, 128, 240]), np.float32)
    if kind < 0.6:
        colour = rng.uniform(20, 230) * rng.uniform(0.7, 1.3, 3)
        return (0.7 * colour + 0.3 * clouds(size, rng, rng.integers(3, 20), colour)).astype(np.float32)
    corner = np.rot90(other, rng.integers(4))[: len(other) // 3, : len(other) // 2]
    return cv2.resize(np.ascontiguousarray(corner), size).astype(np.float32)


def _shares(gone, landmarks):
    xs, ys = np.moveaxis(landmarks[PART_POINTS, :2].astype(int).clip(0, np.array(gone.shape[::-1]) - 1), -1, 0)
    sides = gone[ys, xs].mean(axis=2)
    return np.stack([sides.max(axis=1), sides.mean(axis=1)])
