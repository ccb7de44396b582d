"""The public `Estimator`: what it takes, what it gives, and what it refuses."""

import gc
import json
import subprocess
import sys
from itertools import islice

import cv2
import numpy as np
import psutil
import pytest

import rtau
from rtau.estimator.settings import Settings
from rtau.results import AUS


@pytest.fixture(scope="module")
def frames(clip):
    return list(islice(rtau.frames(clip), 30))


def run(frames, **settings):
    with rtau.Estimator(**settings) as estimator:
        return [estimator.update(frame.image, frame.time) for frame in frames] + estimator.flush()


def test_a_face_has_all_that_is_promised(look, pictures):
    face = look(pictures["smile"])
    assert face.id == 0
    assert face.doubt is None
    assert tuple(face.aus) == AUS
    assert face.aus["AU12"] > 2.5
    assert {"AU12", "AU25"} <= face.active == {event.name for event in face.events}
    assert face.landmarks.shape == (478, 3)
    assert face.box.x == face.landmarks[:, 0].min()
    assert face.codes.ndim == 1


@pytest.mark.parametrize(
    ("change", "tolerance"),
    [
        (lambda image: np.pad(image, ((0, 9), (0, 9), (0, 0)))[:-9, :-9], 0),
        (lambda image: image[:, ::-1].copy()[:, ::-1], 0),
        (np.asfortranarray, 0),
        (lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2BGRA), 0),
        (lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), 0.15),
        (lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[..., None], 0.15),
    ],
    ids=["crop", "flipped view", "column order", "BGRA", "grey", "one channel"],
)
def test_any_layout_of_array_reads_the_same_and_is_left_unchanged(look, pictures, change, tolerance):
    image = change(pictures["smile"])
    kept = image.copy()
    plain = look(pictures["smile"]).aus
    assert np.mean([abs(value - plain[name]) for name, value in look(image).aus.items()]) <= tolerance
    assert np.array_equal(image, kept)


def test_rgb_arrays_read_the_same_when_declared(look, pictures):
    with rtau.Estimator(color="rgb") as estimator:
        assert estimator.update(pictures["smile"][..., ::-1]).faces[0].aus == look(pictures["smile"]).aus


@pytest.mark.parametrize(
    "image",
    [None, [[0]], np.zeros((9, 9, 3)), np.zeros((0, 0, 3), np.uint8), np.zeros((3, 9, 9), np.uint8), np.uint8([1])],
)
def test_a_wrong_array_says_what_is_expected_and_does_no_harm(estimator, pictures, image):
    with pytest.raises((TypeError, ValueError), match="uint8"):
        estimator.update(image)
    assert estimator.update(pictures["smile"]).frame == 1


def test_a_frame_past_the_limit_is_refused_without_being_read(estimator):
    with pytest.raises(rtau.InputError, match="100000"):
        estimator.update(np.broadcast_to(np.uint8(0), (10**5, 10**5, 3)))


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000, 3), (3000, 1, 3), (360, 640, 3)])
def test_a_picture_of_any_shape_without_a_face_gives_no_faces(estimator, pictures, shape):
    estimator.update(pictures["smile"], 0)
    assert estimator.update(np.zeros(shape, np.uint8), 0.03).faces == ()


@pytest.mark.parametrize(
    "settings",
    [
        {"smooth_ms": -1},
        {"smooth_ms": float("nan")},
        {"lag_ms": 1e9},
        {"max_faces": 0},
        {"max_faces": 17},
        {"max_faces": 1.5},
        {"color": "hsv"},
        {"roi": (0, 0, 10)},
        {"roi": (0, 0, 0, 10)},
        {"roi": (0, 0, "10", 10)},
        {"roi": 10},
        {"fov": 1},
        {"neutral": 3},
    ],
)
def test_a_wrong_setting_is_named(settings):
    with pytest.raises(rtau.SettingError, match=next(iter(settings))):
        rtau.Estimator(**settings)


def test_a_time_that_is_no_number_is_refused(estimator, pictures):
    with pytest.raises(rtau.SettingError, match="nan"):
        estimator.update(pictures["smile"], float("nan"))


def test_a_closed_estimator_says_so(pictures):
    with rtau.Estimator() as estimator:
        pass
    with pytest.raises(rtau.SettingError, match="closed"):
        estimator.update(pictures["smile"])


def test_numpys_numbers_are_recorded_as_plain_ones():
    settings = Settings.of(smooth_ms=np.float32(20), max_faces=np.int64(2), roi=np.arange(1, 5), refit=np.True_)
    recorded = json.loads(json.dumps(settings.describe()))
    assert recorded.items() >= {"smooth_ms": 20, "max_faces": 2, "roi": [1, 2, 3, 4], "refit": True}.items()


def test_a_lag_delays_each_result_and_flush_gives_the_rest(frames):
    late = run(frames, lag_ms=100)
    assert [result.frame for result in late] == [0, 0, 0, *range(1, 31)]
    assert late[3].time == 0


def test_a_lag_makes_the_readings_smoother(frames, intensities):
    def roughness(results):
        return np.abs(np.diff(intensities(results), n=2, axis=0)).sum()

    assert roughness(run(frames, lag_ms=100)[3:]) < roughness(run(frames))


def test_a_face_that_leaves_ends_its_events(estimator, pictures):
    smiling = estimator.update(pictures["smile"], 0).faces[0]
    gone = estimator.update(np.zeros_like(pictures["smile"]), 0.03)
    assert {event.name for event in gone.events if event.kind == "offset"} == smiling.active


def test_a_face_that_returns_is_not_smoothed_with_its_past(pictures):
    with rtau.Estimator(smooth_ms=2000) as estimator:
        smiling = estimator.update(pictures["smile"], 0).faces[0]
        estimator.update(np.zeros_like(pictures["smile"]), 0.03)
        results = [estimator.update(pictures["rest"], 0.4 + step / 30) for step in range(3)]
    assert results[-1].faces[0].aus["AU12"] < smiling.aus["AU12"] - 1


def test_a_face_stays_active_in_the_frames_without_an_event(estimator, pictures):
    first, second = (estimator.update(pictures["smile"], time).faces[0] for time in (0, 0.03))
    assert not second.events
    assert "AU12" in first.active & second.active


@pytest.mark.slow
def test_closed_estimators_give_their_memory_back(frames):
    def memory_after(count):
        for _ in range(count):
            run(frames[:1], model=model)
        gc.collect()
        return psutil.Process().memory_info().rss

    model = rtau.Model.load()
    before = memory_after(16)  # the allocator takes this long to settle
    assert memory_after(12) - before < 40 * 2**20  # one open estimator holds more than this


@pytest.mark.slow
def test_use_is_silent_and_importing_loads_nothing_heavy(clip):
    program = (
        "import sys, rtau, rtau.cli; rtau.cli.main(['--help'], standalone_mode=False);"
        "assert not {'mediapipe', 'numba', 'cv2', 'pandas', 'av'} & set(sys.modules);"
        "assert next(rtau.stream(sys.argv[1])).faces"
    )
    done = subprocess.run([sys.executable, "-c", program, clip], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_every_public_name_exists():
    assert all(getattr(rtau, name) is not None for name in rtau.__all__)
