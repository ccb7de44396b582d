"""How steady and how quick the pointer is, on real clips. Run: python -m benchmarks.pointer DATA

Its constants were chosen on the odd-numbered people of PEDFE, GRID and HDTF, so this reads the even-numbered ones.
Each figure is also given for the bare angles of the head, on the pointer's scale.
"""

import argparse
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

import rtau
from benchmarks.common import show
from rtau.estimator.optional.pointer import EDGE_DEGREES
from rtau.face.perspective import EYE_SPAN_MM

RANGE = 2  # of the pointer, from -1 to 1
GAIN = 0.25  # so low that no turn reaches an edge. The figures are scaled back to a gain of 1

STILL_S = 1.0
STILL_MM = 1.0  # a head is still if its pixels move less than this, whatever the face does
BONY_LANDMARKS = [6, 197, 195, 133, 362, 234, 454, 127, 356]  # the nose's bridge, the eyes' corners and the temples

TURN_S = 0.5
TURN_DEGREES = 10

REST_LEVEL = 1.0
GESTURE_LEVEL = 2.5
RISE_S = 0.6  # the longest that a gesture may take between the two levels
BEFORE_S = 0.1
AFTER_S = 0.3  # from reaching its level to the click


@dataclass
class Clip:
    """The frames of one clip that have a pointer."""

    times: np.ndarray  # (n,) seconds
    tracks: dict[str, np.ndarray]  # "pointer" and "bare angles", each (n, 2) on the pointer's scale
    aus: dict[str, np.ndarray]  # (n,) unsmoothed
    head_mm: np.ndarray  # (n, 2) how far the head has moved in the picture, by optical flow

    def frames_in(self, seconds: float) -> int:
        return round(seconds / np.median(np.diff(self.times)))


def read_clip(path: Path) -> Clip:
    times = []
    faces = []
    steps_mm = []
    last_grey = None
    with rtau.Estimator(include="pointer", pointer_gain=GAIN, smooth_ms=0) as estimator:
        for frame in rtau.frames(path):
            for face in estimator.update(frame.image, frame.time).faces:
                if face.pointer is None or face.id != 0:
                    continue
                grey = cv2.cvtColor(frame.image, cv2.COLOR_BGR2GRAY)
                steps_mm.append(flow_mm(last_grey, grey, faces[-1]) if faces else np.zeros(2))
                last_grey = grey
                times.append(frame.time)
                faces.append(face)
    tracks = {
        "pointer": np.array([face.pointer for face in faces]) / GAIN,
        "bare angles": np.degrees([(face.pose.ry, face.pose.rx) for face in faces]) / EDGE_DEGREES,
    }
    aus = {name: np.array([face.aus[name] for face in faces]) for name in ("AU02", "AU12")}
    return Clip(np.array(times), tracks, aus, np.cumsum(steps_mm, axis=0))


def flow_mm(before: np.ndarray, after: np.ndarray, face: rtau.Face) -> np.ndarray:
    """(2,) how far the pixels of a face's bony parts move from one grey frame to the next."""
    eye_span_px = np.linalg.norm(face.landmarks[33] - face.landmarks[263])
    points = face.landmarks[BONY_LANDMARKS, :2].astype(np.float32)
    window_px = int(eye_span_px / 5)
    moved, _, _ = cv2.calcOpticalFlowPyrLK(before, after, points, None, winSize=(window_px, window_px))
    return np.median(moved - points, axis=0) * EYE_SPAN_MM / eye_span_px


def wanders(clip: Clip, track: str) -> Iterator[float]:
    """For each still second, the standard deviation on the worse axis, in percent of the range."""
    length = clip.frames_in(STILL_S)
    start = 0
    while start + length <= len(clip.times):
        stretch = slice(start, start + length)
        is_still = np.ptp(clip.head_mm[stretch], axis=0).max() < STILL_MM
        if is_still:
            yield 100 * clip.tracks[track][stretch].std(axis=0).max() / RANGE
        start += length if is_still else 1


def lags_ms(clip: Clip) -> Iterator[float]:
    """For each quick turn, how much later than the head the pointer is half way. Infinite if it never is."""
    length = clip.frames_in(TURN_S)
    head = clip.tracks["bare angles"] - clip.tracks["bare angles"][0]
    for axis in range(2):
        start = 0
        while start + length < len(clip.times):
            turn = head[start + length, axis] - head[start, axis]
            is_quick = abs(turn) * EDGE_DEGREES > TURN_DEGREES
            if is_quick:
                middle = head[start, axis] + turn / 2
                times = clip.times[start:]
                head_s = crossing_s(times, np.sign(turn) * (head[start:, axis] - middle))
                pointer_s = crossing_s(times, np.sign(turn) * (clip.tracks["pointer"][start:, axis] - middle))
                yield 1000 * (pointer_s - head_s)
            start += 2 * length if is_quick else 1


def crossing_s(times: np.ndarray, values: np.ndarray) -> float:
    """When `values` first pass 0."""
    above = np.flatnonzero(values > 0)
    if len(above) == 0:
        return np.inf
    pair = slice(max(above[0] - 1, 0), above[0] + 1)
    return float(np.interp(0, values[pair], times[pair]))


def gesture_shifts(clip: Clip, track: str, au: str) -> Iterator[float]:
    """If the clip has a quick gesture, how far that moves the worse axis, in percent of the range."""
    strong = np.flatnonzero(clip.aus[au] > GESTURE_LEVEL)
    if len(strong) == 0:
        return
    resting = np.flatnonzero(clip.aus[au][: strong[0]] < REST_LEVEL)
    if len(resting) == 0 or clip.times[strong[0]] - clip.times[resting[-1]] > RISE_S:
        return
    before = max(resting[-1] - clip.frames_in(BEFORE_S), 0)
    after = min(strong[0] + clip.frames_in(AFTER_S), len(clip.times) - 1)
    yield 100 * np.abs(clip.tracks[track][after] - clip.tracks[track][before]).max() / RANGE


def report(name: str, values: list[float], limit: float) -> None:
    show(f"{name}: median of {len(values)}", np.median(values), at_most=limit)
    show(f"  share under {limit:g}", np.mean(np.less(values, limit)))


def of_even_people(paths: Iterator[Path]) -> list[Clip]:
    return [read_clip(path) for path in sorted(paths) if int(re.findall(r"\d+", path.name)[0]) % 2 == 0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    data = parser.parse_args().data
    logging.disable(logging.WARNING)
    talks = of_even_people((data / "talk").iterdir())
    acted = of_even_people(data.glob("pedfe/*_[fs][gs]_*"))  # happiness and surprise

    for track in ("pointer", "bare angles"):
        report(f"{track}, wander of a still head, %", [x for clip in talks for x in wanders(clip, track)], 0.5)
        for gesture, au in (("smile", "AU12"), ("brow raise", "AU02")):
            shifts = [shift for clip in acted for shift in gesture_shifts(clip, track, au)]
            report(f"{track}, moved by a {gesture}, %", shifts, 2)
    report("pointer, lag in a quick turn, ms", [lag for clip in talks + acted for lag in lags_ms(clip)], 100)


if __name__ == "__main__":
    main()
