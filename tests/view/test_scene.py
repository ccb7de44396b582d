import tracemalloc
from dataclasses import replace

import cv2
import numpy as np
import pytest

import rtau
from rtau.limits import MAX_FACES, MAX_OUTPUTS
from rtau.results import AUS, Box, Gaze, Position, Result
from rtau.view import fonts
from rtau.view.bars import Bars
from rtau.view.overlay import doubt_phrases, readout
from rtau.view.paint import blank, render_text
from rtau.view.scene import Scene
from rtau.view.style import AMBER, WELL, bgr, face_colour
from rtau.view.trace import DOUBT_SHADE, NAME_WIDTH_PX, ScrollingTrace
from tests.rig import coloured, face

FIRST, SECOND = bgr(face_colour(0)), bgr(face_colour(1))
RED = (0, 0, 200)


@pytest.fixture(scope="module")
def landmarks(pictures):
    with rtau.Estimator() as estimator:
        return estimator.update(pictures["smile"]).faces[0].landmarks


def drawn(faces, shape=(360, 640), names=AUS, **switches):
    scene = Scene(names, shape)
    vars(scene).update(switches)
    scene.add(Result(1, 0.0, tuple(faces)))
    return scene.draw(blank(*shape[::-1], RED))


def bars(*faces, names=AUS):
    panel = Bars(names, 634)
    canvas = panel.background.copy()
    panel.draw(canvas, faces)
    return canvas


def traced(results):
    trace, canvas = ScrollingTrace(AUS), blank(NAME_WIDTH_PX + 500, 160)
    for result in results:
        trace.add(result)
    trace.draw(canvas)
    return trace, canvas[:, NAME_WIDTH_PX:]


@pytest.mark.parametrize("shape", [(360, 640), (2160, 3840), (1920, 1080), (27, 33), (480, 480), (100, 2000)])
def test_any_frame_keeps_its_proportions_and_the_mesh_lands_on_the_face(landmarks, shape):
    points = landmarks * [shape[1] / 640, shape[0] / 360, shape[1] / 640]
    bare, meshed = (drawn([face(landmarks=points)], shape, mesh=mesh) for mesh in (False, True))
    x, y, width, height = cv2.boundingRect(coloured(bare, RED).astype(np.uint8))
    assert width / height == pytest.approx(shape[1] / shape[0], rel=0.02)
    assert max(width, height) >= 480 and bare.shape[0] == 720 and bare.shape[1] % 2 == 0
    rows, columns = np.nonzero((bare != meshed).any(axis=2))
    expected = landmarks[:, :2] / (640, 360) * (width, height) + (x, y)
    assert (columns.min(), rows.min()) == pytest.approx(expected.min(axis=0), abs=6)
    assert (columns.max(), rows.max()) == pytest.approx(expected.max(axis=0), abs=6)


def test_flipping_mirrors_the_mesh(landmarks):
    plain, flipped = (~coloured(drawn([face(landmarks=landmarks)], flipped=f)[16:500, 16:876], RED) for f in (0, 1))
    assert np.nonzero(flipped)[1].mean() == pytest.approx(860 - np.nonzero(plain)[1].mean(), abs=3)


@pytest.mark.parametrize("shift", [-2000, -400, 200, 2000])
def test_a_face_that_leaves_the_picture_draws_nothing_outside_it(landmarks, shift):
    inside, leaving = (drawn([face(doubt="turned", landmarks=landmarks + by)]) for by in (0, shift))
    inside[16:500, 16:876] = leaving[16:500, 16:876] = 0
    assert (inside == leaving).all()


def test_a_doubtful_face_loses_its_colour_and_names_the_reason(landmarks):
    clear, dark, turned = (drawn([face(0, doubt, landmarks, AU12=4)]) for doubt in (None, "dark", "turned"))
    assert coloured(clear, FIRST).any() and not coloured(clear, AMBER).any()
    assert coloured(dark, AMBER).any() and not coloured(dark, FIRST).any()
    assert (dark[:500, :876] != turned[:500, :876]).any()


def test_each_face_has_a_bar_as_long_as_its_intensity():
    canvas = bars(face(0, AU12=5), face(1, AU12=2.5))
    assert [coloured(canvas, colour).any(axis=0).sum() for colour in (FIRST, SECOND)] == [140, 70]


def test_the_most_outputs_and_faces_all_get_their_bars(landmarks):
    names = [f"gesture {number}" for number in range(MAX_OUTPUTS)]
    faces = [face(at, None, landmarks, names, **dict.fromkeys(names, 5)) for at in range(MAX_FACES)]
    assert cv2.connectedComponents(coloured(bars(faces[0], names=names), FIRST).astype(np.uint8))[0] == len(names) + 1
    assert coloured(drawn(faces, names=names), bgr(face_colour(MAX_FACES - 1))).any()


@pytest.mark.parametrize("pair", [("щ", "ж"), ("é", "è"), ("頬", "眉")])
def test_names_in_other_scripts_are_drawn_as_letters_not_boxes(pair):
    if not fonts.has_letter(fonts.font_for(pair[0]), pair[0]):
        pytest.skip("no installed font has this script")
    assert not np.array_equal(*map(render_text, pair))


def test_a_long_name_is_cut_to_its_room():
    assert 150 < render_text("W" * 100, max_width=180).shape[1] <= 181


def test_the_trace_shows_gaps_and_doubt_where_they_happened():
    def faces(time):
        return () if 2 <= time < 4 else (face(doubt="covered" if 6 <= time < 8 else None, AU12=4),)

    _, canvas = traced(Result(n, n / 10, faces(n / 10)) for n in range(101))
    lane = canvas[82:115]  # AU12's, 50 pixels a second
    assert coloured(lane[:, 105:195], WELL).all()
    assert not coloured(lane[:, 210:290], WELL).all(axis=0).any()
    assert np.flatnonzero(coloured(lane, DOUBT_SHADE).any(axis=0))[[0, -1]] == pytest.approx([300, 400], abs=7)


def test_the_trace_takes_up_an_output_that_moves_but_not_a_doubtful_one():
    trace, _ = traced([Result(1, 0, (face(AU12=3, AU26=4),)), Result(2, 0.1, (face(doubt="dark", AU09=5),))])
    assert {"AU12", "AU26"} <= set(trace.shown) and "AU09" not in trace.shown


def test_the_trace_forgets_what_has_scrolled_out():
    trace = ScrollingTrace(AUS)
    tracemalloc.start()
    for n in range(1000):
        trace.add(Result(n, n / 2, (face(0, AU12=2), face(1 + n // 5))))
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 100_000


@pytest.mark.parametrize("flipped", [False, True])
def test_the_rays_leave_the_pupils_in_the_direction_of_the_gaze(landmarks, flipped):
    plain = replace(face(landmarks=landmarks), box=Box(0, 0, 200, 250))
    looking = replace(plain, gaze=Gaze((0,) * 6, (0, 0), 0.1, (0.5, 0)))
    bare, rayed = (drawn([each], mesh=False, flipped=flipped) for each in (plain, looking))
    x, y, width, _ = cv2.boundingRect(coloured(bare, RED).astype(np.uint8))
    rows, columns = np.nonzero((bare != rayed).any(axis=2)[y + 80 :])  # below the words
    across = (columns - x) * 640 / width
    across = 640 - across if flipped else across
    assert (across.min(), across.max()) == pytest.approx((landmarks[468, 0], landmarks[473, 0] + 100), abs=7)
    assert (rows.mean() + 80) * 640 / width == pytest.approx(landmarks[[468, 473], 1].mean(), abs=4)


def test_the_readout_names_what_is_included():
    shapes = {"jawOpen": 0.3, "tongueOut": 0.0, "mouthSmileLeft": 0.9}
    whole = replace(face(), position=Position(0, 0, 612), shapes=shapes, hidden=frozenset({"eyes", "brows"}))
    assert readout(face()) == [] and readout(whole) == ["61 cm away", "mouthSmileLeft 0.90", "jawOpen 0.30"]
    assert doubt_phrases(whole) == ["brows and eyes hidden"]
