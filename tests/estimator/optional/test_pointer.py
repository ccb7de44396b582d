"""The pointer, on a real face that is turned, and its filters on made-up angles."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rtau
from rtau.estimator.optional.one_euro import OneEuroFilter
from rtau.estimator.optional.pointer import EDGE_DEGREES, GestureHold
from tests.rig import turner

FPS = 30
NOD, SHAKE = 0, 1


@pytest.fixture(scope="module")
def turn(pictures):
    return turner(pictures["rest"])


def faces_of(images, calibrate_at=None, **settings):
    faces = []
    with rtau.Estimator(include="pointer", **settings) as estimator:
        for number, image in enumerate(images):
            if number == calibrate_at:
                estimator.calibrate(0.3)
            faces += estimator.update(image, number / FPS).faces
    return faces


def pointers(images, **settings):
    return np.array([face.pointer for face in faces_of(images, **settings)])


def test_it_starts_in_the_middle_and_follows_the_head_to_the_persons_right_and_down(turn):
    to_their_right = pointers([turn(SHAKE, 0)] * 3 + [turn(SHAKE, -20)] * 20)  # the picture's left
    down = pointers([turn(NOD, 0)] * 3 + [turn(NOD, 20)] * 20)
    assert to_their_right[0].tolist() == [0, 0]
    assert to_their_right[-1, 0] > 0.3
    assert down[-1, 1] > 0.3


def test_a_mirror_view_points_the_same_way_and_the_gain_scales_it_up_to_the_edge(turn):
    images = [turn(SHAKE, 0)] * 3 + [turn(SHAKE, -20)] * 20
    plain = pointers(images)
    assert pointers([cv2.flip(image, 1) for image in images], mirrored=True)[-1] == pytest.approx(plain[-1], abs=0.1)
    assert pointers(images, pointer_gain=8) == pytest.approx(np.clip(8 * plain, -1, 1))


def test_a_calibration_centres_it(turn):
    path = pointers([turn(SHAKE, 0)] * 3 + [turn(SHAKE, -20)] * 45, calibrate_at=25)
    assert path[24, 0] > 0.3
    assert np.abs(path[-1]).max() < 0.03


def test_it_keeps_its_centre_while_the_person_is_away(turn):
    turned = [turn(SHAKE, -20)] * 20
    path = pointers([turn(SHAKE, 0)] * 3 + turned + [np.zeros_like(turned[0])] * 20 + turned)
    assert path[-1] == pytest.approx(path[22], abs=0.1)


def test_a_still_head_in_a_noisy_picture_wanders_by_under_half_a_percent(pictures):
    noise = np.random.default_rng(0).normal(0, 5, (60, *pictures["rest"].shape))
    path = pointers((pictures["rest"] + noise).clip(0, 255).astype(np.uint8))
    assert 0 < path.std(axis=0).max() / 2 < 0.005


def test_it_lags_a_quick_turn_by_under_100_ms(turn):
    faces = faces_of([turn(SHAKE, degrees) for degrees in [0] * 5 + [-5, -10, -15, -20, -25] + [-30] * 15])
    head = np.degrees([face.pose.ry - faces[0].pose.ry for face in faces]) / EDGE_DEGREES
    pointer = np.array([face.pointer.x for face in faces])
    frames_late = np.argmax(pointer > head[-1] / 2) - np.argmax(head > head[-1] / 2)
    assert 0 <= frames_late / FPS < 0.1


def held(turns, intensities):
    """What is left of a head's turns, in degrees, while one AU takes these intensities."""
    hold = GestureHold(np.zeros(2), np.zeros(1))
    left = []
    for degrees, intensity in zip(turns, intensities, strict=True):
        hold.update(np.array([0, degrees], float), np.array([intensity], float), 1 / FPS)
        left.append(degrees - hold.ignored[1])
    return np.array(left)


def test_the_small_turn_that_comes_and_goes_with_a_gesture_is_ignored():
    gesture = np.array([0, 1, 2, 3, *[4] * 60, 3, 2, 1, 0, 0])
    assert np.abs(held(0.8 * gesture, gesture)).max() < 0.01


def test_a_large_turn_counts_in_full_and_so_does_any_while_a_gesture_is_held():
    gesture = [0, 1, 2, 3, *[4] * 60]
    assert held([0, 4, 8, 12, *[16] * 60], gesture)[-1] == 16
    assert held([*[0] * 60, 1, 1, 1, 1], gesture)[-1] == 1


@given(st.lists(st.tuples(st.floats(-40, 40), st.floats(0, 5)), max_size=30), st.floats(-40, 40))
def test_at_rest_the_pointer_is_where_the_head_is_whatever_came_before(history, last_degrees):
    assert held(*zip(*history, (last_degrees, 0), strict=True))[-1] == last_degrees


@given(st.lists(st.tuples(st.floats(-40, 40), st.floats(1e-4, 0.5)), min_size=1, max_size=30))
def test_the_one_euro_filter_never_overshoots(steps):
    smoothed = OneEuroFilter(np.zeros(1), min_cutoff_hz=0.2, beta=0.06)
    for point, step_s in steps:
        before = smoothed.value[0]
        smoothed.update(np.array([point]), step_s)
        assert min(before, point) - 1e-9 <= smoothed.value[0] <= max(before, point) + 1e-9
