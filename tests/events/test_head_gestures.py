from dataclasses import replace

import cv2
import numpy as np
import pytest

from rtau.results import Pose
from tests.rig import acted, face, turner


def gestures(results):
    return [event for result in results for event in result.events if event.name in ("nod", "shake")]


def moved(pitch, yaw, fps=30, doubt=None):
    """For (seconds, degrees) corners of each angle, with the tracker's jitter."""
    times = np.arange(5 * fps) / fps
    angles = np.transpose([np.interp(times, *np.transpose([(1, 0), *corners])) for corners in (pitch, yaw)])
    angles += np.random.default_rng(0).normal(0, 0.2, angles.shape)
    return gestures(acted([replace(face(0, doubt), pose=Pose(*np.radians(each), 0)) for each in angles], fps))


ONCE = [(1.3, 12), (1.6, 0)]
TO_AND_FRO = [(1.15, 6), (1.4, -6), (1.65, 6), (1.9, -6), (2.05, 0)]


@pytest.mark.parametrize("fps", [15, 30, 60])
@pytest.mark.parametrize(
    ("pitch", "yaw", "name", "end"),
    [(ONCE, [], "nod", 1.6), (TO_AND_FRO, [], "nod", 2.05), ([], TO_AND_FRO, "shake", 2.05)],
)
def test_swings_in_a_row_are_one_event(pitch, yaw, name, end, fps):
    onset, apex, offset = moved(pitch, yaw, fps)
    assert [(event.name, event.cut) for event in (onset, apex, offset)] == [(name, False)] * 3
    assert (onset.time, offset.time) == pytest.approx((1, end), abs=0.15)
    assert apex.intensity == pytest.approx(12, abs=3)


@pytest.mark.parametrize(
    ("pitch", "yaw"),
    [
        ([(1.3, 15), (3, 15), (3.3, 0)], []),
        ([(2.2, 15), (3.4, 0)], []),
        ([], ONCE),
        (TO_AND_FRO, TO_AND_FRO),
        ([(at, degrees / 6) for at, degrees in TO_AND_FRO], []),
    ],
    ids=["looking down", "a slow bow", "a look aside", "diagonal", "too small"],
)
def test_other_movements_are_neither(pitch, yaw):
    assert moved(pitch, yaw) == []


def test_a_doubted_face_does_not_nod():
    assert moved(TO_AND_FRO, [], doubt="covered") == []


def shown(estimator, images, fps):
    estimator.reset()
    results = [estimator.update(image, at / fps) for at, image in enumerate(images)]
    return [event.name for event in gestures(results) if event.kind == "offset"]


@pytest.mark.parametrize(("axis", "name"), [(0, "nod"), (1, "shake")])
def test_a_real_face_that_is_turned_to_and_fro(estimator, pictures, axis, name):
    turn = turner(pictures["rest"])
    views = {degrees: turn(axis, degrees) for degrees in (-14, -10, 0, 10, 14)}
    swings = [0] * 4 + [10, 14, 10, 0, -10, -14, -10, 0] * 2 + [0] * 9
    assert shown(estimator, [views[degrees] for degrees in swings], 15) == [name]


def test_a_camera_that_trembles_is_no_nod(estimator, pictures):
    shifts = [0] * 4 + [4, 6, 4, 0, -4, -6, -4, 0] * 2 + [0] * 9
    assert shown(estimator, [np.roll(pictures["rest"], shift, 0) for shift in shifts], 15) == []


@pytest.mark.parametrize(("pattern", "name"), [("person03???{:+}+0.jpg", "nod"), ("person03???+0{:+}.jpg", "shake")])
def test_photographs_of_a_head_that_really_turns(estimator, data, pattern, name):
    views = {angle: cv2.imread(str(next(data.glob("pointing/" + pattern.format(angle))))) for angle in (-15, 0, 15)}
    assert shown(estimator, [views[angle] for angle in [0] * 3 + [15, 0, -15, 0] * 2 + [0] * 5], 8) == [name]
