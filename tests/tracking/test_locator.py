from contextlib import closing

import cv2
import numpy as np
import pytest

import rtau
from rtau.face.picture import as_picture
from rtau.results import Box
from rtau.tracking.cores import Cores
from rtau.tracking.locator import FaceLocator, SearchPlan
from tests.tracking.scenes import room

NO_PLAN = SearchPlan()


@pytest.fixture(scope="module")
def head(pictures):
    return pictures["smile"][:, 300:590]


@pytest.fixture
def make_locator():
    with closing(Cores()) as cores:
        yield lambda max_faces=1, roi=None: FaceLocator(max_faces, roi, cores)


def scene(*placed, size=(360, 960)):
    return as_picture(room(*placed, size=size))


def locate_in_turn(locator, pictures, start=0.0, plan=NO_PLAN):
    """The visible tracks after the last of the pictures, which come at 30 a second."""
    for frame, picture in enumerate(pictures):
        tracks = locator.locate(picture, start + frame / 30, plan)
    return tracks


def test_a_small_face_in_a_large_frame_is_found_at_once(make_locator, head):
    (track,) = locate_in_turn(make_locator(), [scene((head, 1500, 0.45), size=(1080, 1920))])
    assert 1500 < track.landmarks.box.x < 1600
    assert 80 < track.landmarks.box.width < 130


def test_with_one_face_asked_for_the_largest_is_followed(make_locator, head):
    (track,) = locate_in_turn(make_locator(), [scene((head, 0, 0.6), (head, 600, 1))])
    assert track.region.x > 600


@pytest.mark.parametrize(("plan", "tracked"), [(NO_PLAN, 1), (SearchPlan(rival_px=250), 2)], ids=["unasked", "asked"])
def test_a_larger_face_that_comes_later_is_tracked_only_on_request(make_locator, head, plan, tracked):
    pictures = [scene((head, 0, 0.6))] + [scene((head, 0, 0.6), (head, 600, 1))] * 35
    tracks = locate_in_turn(make_locator(), pictures, plan=plan)
    assert len(tracks) == tracked
    assert tracks[0].region.x < 200


def test_an_unwanted_track_is_given_up(make_locator, head):
    locator = make_locator()
    both = scene((head, 0, 0.6), (head, 600, 1))
    larger, smaller = locate_in_turn(locator, [both], plan=SearchPlan(bystanders=1))
    assert locate_in_turn(locator, [both], start=0.1, plan=SearchPlan(unwanted=[smaller])) == [larger]


def test_a_region_of_interest_picks_another_face(make_locator, head):
    (track,) = locate_in_turn(make_locator(roi=Box(0, 0, 300, 360)), [scene((head, 0, 0.6), (head, 600, 1))])
    assert track.region.x < 200


@pytest.mark.parametrize(("hidden_s", "is_same_track"), [(1, True), (9, False)])
def test_a_hidden_face_keeps_its_track_for_a_moment_only(make_locator, head, hidden_s, is_same_track):
    locator = make_locator(max_faces=2)
    both = scene((head, 0, 0.9), (head, 600, 1))
    stays, leaves = locate_in_turn(locator, [both])
    place = leaves.region
    assert locate_in_turn(locator, [scene((head, 600, 1))] * 3, start=0.1) == [stays]
    _, back = locate_in_turn(locator, [both] * 12, start=hidden_s)
    assert (back is leaves) == is_same_track
    assert back.region.x == pytest.approx(place.x, abs=5)


def test_faces_keep_their_tracks_when_they_cross(make_locator, head, pictures):
    locator = make_locator(max_faces=2)
    front = pictures["rest"][:, 340:560]
    crossing = [scene((head, 20 + px, 0.9), (front, 680 - px, 1)) for px in range(0, 600, 10)]
    before = sorted(locate_in_turn(locator, crossing[:1]), key=lambda track: track.region.x)
    after = sorted(locate_in_turn(locator, crossing[1:], start=1 / 30), key=lambda track: track.region.x)
    assert len(before) == 2
    assert after == before[::-1]


def test_tracking_goes_on_when_the_frame_size_changes(make_locator, pictures):
    locator = make_locator()
    (track,) = locate_in_turn(locator, [as_picture(pictures["smile"])])
    before = track.landmarks.points
    doubled = as_picture(cv2.resize(pictures["smile"], None, fx=2, fy=2))
    assert locate_in_turn(locator, [doubled], start=0.03) == [track]
    np.testing.assert_allclose(track.landmarks.points[:, :2] / 2, before[:, :2], atol=8)


@pytest.mark.slow
def test_the_smallest_face_of_the_training_clips_is_found(make_locator, data):
    found = []
    for video in sorted((data / "pedfe").rglob("27_*"))[:2]:
        locator = make_locator()
        found += [bool(locator.locate(as_picture(frame.image), frame.time, NO_PLAN)) for frame in rtau.frames(video)]
    assert np.mean(found) >= 0.99
