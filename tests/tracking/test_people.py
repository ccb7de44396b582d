"""Who is who, as a user sees it. Tests with a second person need the data folder; the others use the bundled clip."""

import pickle
from itertools import islice

import cv2
import numpy as np
import pytest

import rtau
from rtau.assets import SAMPLE_CLIP
from rtau.tracking import gallery
from rtau.tracking.observer import Observer

FPS = 25
EMPTY = np.full((288, 360, 3), 90, np.uint8)


@pytest.fixture(scope="module")
def talkers(data):
    """Three people in one studio, none of whom the signature was fitted on."""
    names = "grid03.mp4", "grid07.mpg", "grid10.mpg"
    return [
        [cv2.resize(each.image, (360, 288)) for each in islice(rtau.frames(data / "talk" / name), 40)] for name in names
    ]


@pytest.fixture(scope="module")
def head(pictures):
    return cv2.resize(pictures["smile"][:, 270:620], None, fx=0.8, fy=0.8, interpolation=cv2.INTER_AREA)


def room(*placed):
    """Each is a picture, its left edge and its scale. Later ones stand in front."""
    canvas = np.full((288, 900, 3), 90, np.uint8)
    for picture, left, scale in placed:
        scaled = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        canvas[: len(scaled), left : left + scaled.shape[1]] = scaled
    return canvas


def play(estimator, *scenes):
    """The results of each scene. A number between two is the seconds that pass."""
    now, played = 0.0, []
    for scene in scenes:
        if isinstance(scene, int):
            now += scene
        else:
            played.append([estimator.update(image, now + at / FPS) for at, image in enumerate(scene)])
            now += len(scene) / FPS
    return played


def ids(results):
    return {face.id for result in results for face in result.faces}


def film(path, images):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), FPS, images[0].shape[1::-1])
    for image in images:
        writer.write(image)
    writer.release()
    return path


def test_a_hand_a_smile_shut_eyes_and_sudden_changes_do_not_split_one_person(estimator, pictures):
    (whole,) = play(estimator, [frame.image for frame in islice(rtau.frames(SAMPLE_CLIP), 0, None, 3)])
    assert ids(whole) == {0}
    estimator.reset()
    smile = pictures["smile"]
    masked = cv2.rectangle(smile.copy(), (370, 230), (530, 340), (20, 20, 20), -1)
    altered = [
        smile // 3,
        masked,
        smile[:, ::-1],
        cv2.GaussianBlur(smile, (0, 0), 4),
        smile[..., 1],
        *pictures.values(),
    ]
    (jumps,) = play(estimator, [image for each in altered for image in (smile, each)])
    assert ids(jumps) == {0}
    assert not estimator.notices


def test_one_who_comes_back_after_a_minute_keeps_id_and_calibration(pictures):
    rest, dark = pictures["rest"], np.zeros_like(pictures["rest"])
    with rtau.Estimator(max_faces=2, smooth_ms=0) as estimator:
        estimator.calibrate(0.1)
        before, away, back = play(estimator, [rest] * 6, [dark] * 2, 60, [np.roll(rest, 150, axis=1)] * 14)
    assert [result.absent for result in away] == [(0,), (0,)]
    assert ids(back) == {0}
    assert back[-1].faces[0].aus["AU25"] < before[0].faces[0].aus["AU25"] - 1  # her lips are parted at rest


def test_a_poster_never_takes_the_place_of_a_hidden_participant_even_if_it_shows_them(estimator, head):
    both, poster = room((head, 0, 1), (head, 300, 0.7)), room((head, 300, 0.7))
    _, hidden, longer, back = play(estimator, [both] * 3, [poster] * 5, 60, [poster] * 3, [both] * 12)
    assert [(result.faces, result.absent) for result in hidden + longer] == [((), (0,))] * 8
    assert ids(back) == {0}
    assert all(result.faces[0].box.x < 200 for result in back[3:])
    assert "is not read in their place" in estimator.notices[-1]


def test_a_hidden_person_has_rows_that_say_so_beside_those_of_another(head, tmp_path):
    both, one = room((head, 0, 1), (head, 500, 0.8)), room((head, 500, 0.8))
    table = rtau.process(film(tmp_path / "two.avi", [both] * 3 + [one] * 4 + [both] * 6), max_faces=2)
    assert table.face_id.tolist() == [0, 1] * 13
    assert table.query("4 <= frame <= 7").success.tolist() == [0, 1] * 4
    assert table.success.iloc[-2:].all()


def test_a_picture_gives_way_to_a_larger_live_face_but_a_person_does_not(estimator, talkers):
    first, second, _ = talkers
    _, later = play(
        estimator, [room((first[0], 0, 0.6))] * 5, [room((first[0], 0, 0.6), (each, 400, 1)) for each in second * 2]
    )
    assert ids(later[-10:]) == {1}
    assert later[-1].faces[0].box.x > 400
    estimator.reset()
    _, later = play(
        estimator,
        [room((first[0], 0, 0.6))],
        [room((a, 0, 0.6), (b, 400, 1)) for a, b in zip(first, second, strict=True)],
    )
    assert ids(later) == {0}
    assert later[-1].faces[0].box.x < 200
    assert "a larger face came into view" in estimator.notices[-1]


def test_a_new_speaker_gets_the_next_id_from_the_first_frame_and_nothing_carries_over(estimator, talkers):
    first, second, third = talkers
    with rtau.Estimator(neutral=first[0]) as calibrated:
        takes = play(calibrated, first[:20], second[:10], [EMPTY] * 2, 5, third[:10], first[30:])
    assert [ids(take) for take in takes] == [{0}, {1}, set(), {2}, {0}]
    assert all(result.faces for result in takes[1])
    assert takes[2][0].absent == (1,)
    assert "the person changed at 0.80 s" in calibrated.notices[-2]
    (alone,) = play(estimator, second[:10])
    for after_cut, fresh in zip(takes[1], alone, strict=True):
        assert after_cut.faces[0].aus == pytest.approx(fresh.faces[0].aus, abs=0.25)
        assert after_cut.faces[0].blinks == fresh.faces[0].blinks


def test_a_new_speaker_who_sits_higher_is_read_rightly_at_once_and_gets_one_id(estimator, data):
    other = [cv2.resize(each.image, (360, 288)) for each in islice(rtau.frames(data / "talk" / "hdtf18.mp4"), 10)]
    first = cv2.resize(next(iter(rtau.frames(data / "talk" / "grid02.mpg"))).image, (360, 288))
    _, after = play(estimator, [first] * 3, other)
    assert ids(after) == {1}
    assert after[0].faces[0].box == pytest.approx(after[3].faces[0].box, abs=6)


def test_a_new_speaker_is_not_taken_for_a_bystander_of_the_old_one(estimator, data):
    first, other = (next(iter(rtau.frames(data / "talk" / name))).image for name in ("grid14.mpg", "grid15.mpg"))
    assert ids(play(estimator, [first], [other])[1]) == {1}


def test_a_dissolve_to_another_speaker_is_noticed_soon_after(estimator, talkers):
    first, second, _ = talkers
    fading = [cv2.addWeighted(first[9], 1 - share, second[0], share, 0) for share in np.linspace(0, 1, 12)]
    *_, after = play(estimator, first[:10], fading, second)
    assert ids(after[-5:]) == {1}


def test_two_who_swap_places_at_a_cut_keep_their_ids(talkers):
    first, second, _ = talkers
    with rtau.Estimator(max_faces=2) as estimator:
        before, after = play(
            estimator,
            [room((first[0], 0, 1), (second[0], 450, 1))] * 3,
            [room((second[30], 0, 1), (first[30], 450, 1))] * 3,
        )
    sides = [[face.box.x < 450 for face in result.faces] for result in (before[-1], after[0])]
    assert sides in ([[True, False], [False, True]], [[False, True], [True, False]])


def test_a_callers_own_landmarks_are_told_apart_too(estimator, talkers):
    images = [*talkers[0][:3], *talkers[1][:3], *talkers[0][30:33]]
    (tracked,) = play(estimator, images)
    estimator.reset()
    given = [estimator.update(image, at / FPS, tracked[at].faces[0].landmarks) for at, image in enumerate(images)]
    assert [result.faces[0].id for result in given] == [0, 0, 0, 1, 1, 1, 0, 0, 0]


def test_a_baseline_calibrates_only_its_own_person_wherever_it_lies(talkers, tmp_path):
    video = film(tmp_path / "call.avi", talkers[0][:15] + talkers[1][:15])
    plain = rtau.process(video)
    for neutral, calibrated in (("0-0.3", 0), ("0.7-1", 1)):
        table = rtau.process(video, neutral=neutral)
        assert table.face_id.tolist() == [0] * 15 + [1] * 15
        moved = (table - plain).filter(like="_r").abs().max(axis=1).groupby(table.face_id).max() > 0
        assert moved[moved].index.tolist() == [calibrated]


def test_someone_else_in_a_later_trial_is_not_face_0(talkers, tmp_path):
    from rtau.estimator.settings import Settings
    from rtau.pipeline.session import Session
    from rtau.spans import Span

    video = film(tmp_path / "call.avi", talkers[0][:15] + talkers[1][:15])
    session = Session(video, Settings.of(neutral="0-0.3"), span=Span(0.8, 2))
    assert ids(session) == {1}
    assert any(notice.code == "person-changed" for notice in session.notices)


def test_independent_images_are_all_face_0(data):
    with Observer() as observer:
        for frame in islice(rtau.frames(data / "london"), 6):
            assert [face.id for face in observer.observe(frame).faces] == [0]


def test_memory_is_bounded_and_passers_by_are_forgotten_before_the_participant(estimator, data, monkeypatch):
    monkeypatch.setattr(gallery, "MAX_ABSENT", 3)
    people = [cv2.imread(str(path)) for path in sorted(data.glob("london/*_neutral.jpg"))[2:27:3]]
    _, crowd, back = play(estimator, people[:1] * 3, people[1:], people[:1])
    assert len(ids(crowd) - {0}) >= 7
    assert len(estimator.stages.people.known) <= 4
    assert ids(back) == {0}


def test_no_result_or_setting_holds_a_signature(clip):
    from rtau.estimator.settings import Settings
    from rtau.pipeline.session import Session

    session = Session(clip, Settings.of(neutral="auto"))
    results = iter(session)
    result, (person,) = next(results), session.estimator._observer.known
    results.close()
    assert person.signatures[0][:8].tobytes() not in pickle.dumps((result, session.run, session.estimator.settings))
    assert not session.estimator._observer.known


@pytest.mark.parametrize("max_faces", [1, 2])
def test_in_any_order_of_scenes_ids_are_distinct_and_rows_fit_the_seats(talkers, max_faces):
    random, now = np.random.default_rng(max_faces), 0.0
    with rtau.Estimator(max_faces=max_faces, neutral="auto") as estimator:
        for _ in range(15):
            cast = [
                (random.integers(3), left, random.choice([0.6, 1])) for left in (0, 270, 540) if random.random() < 0.6
            ]
            now += random.choice([0, 0, 1, 5])
            for at in range(random.integers(1, 8)):
                now += 0.15
                result = estimator.update(room(*[(talkers[who][4 * at], *place) for who, *place in cast]), now)
                listed = [face.id for face in result.faces] + [*result.absent]
                assert len(set(listed)) == len(listed) <= max_faces
                assert len(result.faces) <= len(cast)
