from dataclasses import replace

import cv2
import numpy as np
import pytest

import rtau
from rtau.limits import MAX_FACES, MAX_OUTPUTS
from rtau.results import AUS, Box, Gaze, Position, Result
from rtau.view.bars import Bars
from rtau.view.overlay import doubt_phrases, readout
from rtau.view.paint import blank
from rtau.view.scene import Scene
from rtau.view.style import AMBER, bgr, face_colour
from tests.rig import coloured, face

FIRST_COLOUR = bgr(face_colour(0))
SECOND_COLOUR = bgr(face_colour(1))
RED = (0, 0, 200)
PICTURE = np.s_[16:500, 16:876]  # where a 640x360 frame lies in the scene
SHAPES = [(360, 640), (2160, 3840), (1920, 1080), (27, 33), (480, 480), (100, 2000)]
MOST_NAMES = [f"gesture {number}" for number in range(MAX_OUTPUTS)]


@pytest.fixture(scope="module")
def landmarks(pictures):
    """Those of a face in a 640x360 frame."""
    with rtau.Estimator() as estimator:
        return estimator.update(pictures["smile"]).faces[0].landmarks


def drawn(faces, shape=(360, 640), names=AUS, mesh=True, flipped=False):
    """The scene of these faces in a plain red frame."""
    scene = Scene(names, shape)
    scene.marks.mesh = mesh
    scene.marks.flipped = flipped
    scene.add(Result(1, 0.0, tuple(faces)))
    height, width = shape
    return scene.draw(blank(width, height, RED))


def frame_rectangle(canvas):
    """The x, y, width and height of the red frame in a scene."""
    return cv2.boundingRect(coloured(canvas, RED).astype(np.uint8))


def bars(*faces, names=AUS):
    panel = Bars(names, 634)
    canvas = panel.background.copy()
    panel.draw(canvas, faces)
    return canvas


@pytest.mark.parametrize("shape", SHAPES)
def test_any_frame_is_shown_large_and_keeps_its_proportions(shape):
    _, _, width, height = frame_rectangle(drawn([], shape))
    assert width / height == pytest.approx(shape[1] / shape[0], rel=0.02)
    assert max(width, height) >= 480


@pytest.mark.parametrize("shape", SHAPES)
def test_the_scene_has_even_sides_as_h264_demands(shape):
    height, width, _ = drawn([], shape).shape
    assert height == 720
    assert width % 2 == 0


@pytest.mark.parametrize("shape", SHAPES)
def test_the_mesh_lands_on_the_face(landmarks, shape):
    faces = [face(landmarks=landmarks * [shape[1] / 640, shape[0] / 360, shape[1] / 640])]
    bare = drawn(faces, shape, mesh=False)
    x, y, width, height = frame_rectangle(bare)
    rows, columns = np.nonzero((bare != drawn(faces, shape)).any(axis=2))
    expected = landmarks[:, :2] / (640, 360) * (width, height) + (x, y)
    assert (columns.min(), rows.min()) == pytest.approx(expected.min(axis=0), abs=6)
    assert (columns.max(), rows.max()) == pytest.approx(expected.max(axis=0), abs=6)


def test_flipping_mirrors_the_mesh(landmarks):
    def centre_of_mesh(flipped):
        picture = drawn([face(landmarks=landmarks)], flipped=flipped)[PICTURE]
        _, columns = np.nonzero(~coloured(picture, RED))
        return columns.mean()

    assert centre_of_mesh(flipped=True) == pytest.approx(860 - centre_of_mesh(flipped=False), abs=3)


@pytest.mark.parametrize("shift", [-2000, -400, 200, 2000])
def test_a_face_that_leaves_the_picture_draws_nothing_outside_it(landmarks, shift):
    inside = drawn([face(doubt="turned", landmarks=landmarks)])
    leaving = drawn([face(doubt="turned", landmarks=landmarks + shift)])
    inside[PICTURE] = leaving[PICTURE] = 0
    assert (inside == leaving).all()


@pytest.mark.parametrize(("doubt", "shown", "absent"), [(None, FIRST_COLOUR, AMBER), ("dark", AMBER, FIRST_COLOUR)])
def test_a_face_has_its_own_colour_unless_it_is_doubtful(landmarks, doubt, shown, absent):
    canvas = drawn([face(0, doubt, landmarks, AU12=4)])
    assert coloured(canvas, shown).any()
    assert not coloured(canvas, absent).any()


def test_the_reason_for_a_doubt_is_written_on_the_picture(landmarks):
    dark = drawn([face(0, "dark", landmarks)])
    turned = drawn([face(0, "turned", landmarks)])
    assert (dark[PICTURE] != turned[PICTURE]).any()


def test_each_face_has_a_bar_as_long_as_its_intensity():
    canvas = bars(face(0, AU12=5), face(1, AU12=2.5))
    assert coloured(canvas, FIRST_COLOUR).any(axis=0).sum() == 140
    assert coloured(canvas, SECOND_COLOUR).any(axis=0).sum() == 70


def test_the_most_outputs_all_get_their_bars():
    canvas = bars(face(names=MOST_NAMES, **dict.fromkeys(MOST_NAMES, 5)), names=MOST_NAMES)
    regions, _ = cv2.connectedComponents(coloured(canvas, FIRST_COLOUR).astype(np.uint8))
    assert regions == len(MOST_NAMES) + 1  # the background is one


def test_the_last_of_the_most_faces_is_shown(landmarks):
    levels = dict.fromkeys(MOST_NAMES, 5)
    faces = [face(face_id, None, landmarks, MOST_NAMES, **levels) for face_id in range(MAX_FACES)]
    assert coloured(drawn(faces, names=MOST_NAMES), bgr(face_colour(MAX_FACES - 1))).any()


@pytest.mark.parametrize("flipped", [False, True])
def test_the_rays_leave_the_pupils_in_the_direction_of_the_gaze(landmarks, flipped):
    plain = replace(face(landmarks=landmarks), box=Box(0, 0, 200, 250))
    looking = replace(plain, gaze=Gaze((0,) * 6, (0, 0), 0.1, (0.5, 0)))
    bare = drawn([plain], mesh=False, flipped=flipped)
    with_rays = drawn([looking], mesh=False, flipped=flipped)
    x, y, width, _ = frame_rectangle(bare)
    readout_height = 80
    rows, columns = np.nonzero((bare != with_rays).any(axis=2)[y + readout_height :])
    frame_x = (columns - x) * 640 / width
    frame_y = (rows + readout_height) * 640 / width
    if flipped:
        frame_x = 640 - frame_x
    assert (frame_x.min(), frame_x.max()) == pytest.approx((landmarks[468, 0], landmarks[473, 0] + 100), abs=7)
    assert frame_y.mean() == pytest.approx(landmarks[[468, 473], 1].mean(), abs=4)


def test_a_face_without_optional_channels_has_no_readout():
    assert readout(face()) == []


def test_the_readout_gives_the_distance_in_centimetres():
    [line] = readout(replace(face(), position=Position(0, 0, 612)))
    assert "61 cm" in line


def test_the_readout_lists_the_strongest_shapes_first():
    shapes = {"jawOpen": 0.3, "tongueOut": 0.0, "mouthSmileLeft": 0.9}
    assert readout(replace(face(), shapes=shapes)) == ["mouthSmileLeft 0.90", "jawOpen 0.30"]


def test_hidden_parts_are_named_from_the_top_down():
    [phrase] = doubt_phrases(replace(face(), hidden=frozenset({"eyes", "brows"})))
    assert phrase.index("brows") < phrase.index("eyes")
