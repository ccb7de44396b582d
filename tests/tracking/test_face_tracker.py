from contextlib import closing

import cv2
import numpy as np
import pytest

from rtau import frames
from rtau.face.picture import as_picture
from rtau.results import Box
from rtau.tracking.face_tracker import FaceTracker, Search


@pytest.fixture(scope="module")
def head(pictures):
    return pictures["smile"][:, 300:590]


def scene(*heads, size=(360, 960)):
    """Each head is (picture, x, scale). Later ones stand in front."""
    canvas = np.full((*size, 3), 50, np.uint8)
    for picture, x, scale in heads:
        scaled = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        canvas[: len(scaled), x : x + scaled.shape[1]] = scaled
    return as_picture(canvas)


def lefts(followed):
    return {face.track: face.mark.box.x for face in followed}


def test_a_small_face_in_a_large_frame_is_found_at_once(follower, head):
    (face,) = follower.follow(scene((head, 1500, 0.45), size=(1080, 1920)), 0)
    assert 1500 < face.mark.box.x < 1600
    assert 80 < face.mark.box.width < 130


def test_with_one_face_asked_for_the_largest_is_followed_and_a_rival_only_on_request(follower, head):
    small, both = scene((head, 0, 0.6)), scene((head, 0, 0.6), (head, 600, 1))
    assert lefts(follower.follow(both, 0))[0] > 600
    follower.reset()
    assert lefts(follower.follow(small, 0))[0] < 200
    assert all(len(follower.follow(both, at / 30)) == 1 for at in range(1, 35))
    later = [follower.follow(both, at / 30, Search(rival=250)) for at in range(35, 70)]
    assert lefts(later[-1])[1] > 600
    assert list(lefts(follower.follow(both, 3, Search(idle=[1])))) == [0]


def test_a_region_of_interest_picks_another_face(head):
    with closing(FaceTracker(roi=Box(0, 0, 300, 360))) as follower:
        assert lefts(follower.follow(scene((head, 0, 0.6), (head, 600, 1)), 0))[0] < 200


def test_a_face_that_is_hidden_for_a_moment_keeps_its_track_but_not_for_long(head):
    both, one = scene((head, 0, 0.9), (head, 600, 1)), scene((head, 600, 1))
    with closing(FaceTracker(2)) as follower:
        first = lefts(follower.follow(both, 0))
        seen = [lefts(follower.follow(picture, at / 30)) for at, picture in enumerate([one] * 10 + [both] * 5, 1)]
        assert list(seen[9]) == [0]
        assert seen[-1] == pytest.approx(first, abs=5)
        follower.follow(one, 1)
        later = [lefts(follower.follow(both, 9 + at / 30)) for at in range(12)]
        assert list(later[-1]) == [0, 2]


def test_faces_keep_their_tracks_when_they_cross(head, pictures):
    front = pictures["rest"][:, 340:560]
    with closing(FaceTracker(2)) as follower:
        for at in range(60):
            found = lefts(follower.follow(scene((head, 20 + 10 * at, 0.9), (front, 680 - 10 * at, 1)), at / 30))
            if not at:
                walker = min(found, key=found.get)
    assert set(found) == {0, 1}
    assert max(found, key=found.get) == walker


def test_tracking_goes_on_when_the_frame_size_changes(follower, pictures):
    (before,) = follower.follow(as_picture(pictures["smile"]), 0)
    (after,) = follower.follow(as_picture(cv2.resize(pictures["smile"], None, fx=2, fy=2)), 0.03)
    assert after.track == before.track
    np.testing.assert_allclose(after.mark.landmarks[:, :2] / 2, before.mark.landmarks[:, :2], atol=8)


def test_the_smallest_face_of_the_training_clips_is_found(follower, data):
    found = []
    for video in sorted((data / "pedfe").rglob("27_*"))[:2]:
        follower.reset()
        found += [bool(follower.follow(as_picture(frame.image), frame.time)) for frame in frames(video)]
    assert np.mean(found) >= 0.99
