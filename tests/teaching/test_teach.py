from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest

import rtau
from rtau.errors import InputError
from rtau.results import AUS

# Of the fixture `clip`.
MARKS = {"rest": (0.0, 1.7), "peak": (0.7, 2.7)}
REST_ROWS = [0, 51]
PEAK_ROWS = [21, 81]
# Of a folder that shows rest, the gesture, rest and the gesture.
TWO_REPETITIONS = {"fps": 1, "rest": (0, 2), "peak": (1, 3)}
# The landmarks of each eye's corners.
RIGHT_EYE = (33, 133)
LEFT_EYE = (362, 263)


@pytest.fixture(scope="module")
def taught(clip, base):
    return rtau.teach("grin", clip, model=base, **MARKS)


@pytest.fixture(scope="module")
def personalised(clip, base):
    return rtau.teach("au 12", clip, model=base, **MARKS)


@pytest.fixture(scope="module")
def plain_table(clip, base):
    return rtau.process(clip, model=base, sides=True)


@pytest.fixture(scope="module")
def taught_table(clip, taught, tmp_path_factory):
    """From the taught model, after it was saved."""
    path = tmp_path_factory.mktemp("taught") / "grin.npz"
    taught.save(path)
    return rtau.process(clip, model=path, sides=True)


@pytest.fixture(scope="module")
def personalised_table(clip, personalised):
    """Calibrated, which should not move what was taught."""
    return rtau.process(clip, model=personalised, sides=True, neutral=(0, 0.05))


@pytest.fixture
def folder_of(tmp_path):
    """Writes these pictures to a folder, with camera noise. At fps=1, each picture's time is its index."""

    def write(*images):
        rng = np.random.default_rng(0)
        for index, image in enumerate(images):
            noisy = image + rng.normal(0, 2, image.shape)
            cv2.imwrite(str(tmp_path / f"{index}.bmp"), noisy.clip(0, 255).astype(np.uint8))
        return tmp_path

    return write


def read(model, name, *images):
    """The output's intensity in each picture, once the tracker has settled on it."""
    intensities = []
    with rtau.Estimator(model, smooth_ms=0) as estimator:
        for image in images:
            for _ in range(3):
                result = estimator.update(image)
            intensities.append(result.faces[0].aus[name])
    return intensities


def with_shut(image, *eyes):
    """`image` with a lid of skin and a line of lashes over these eyes."""
    with rtau.Estimator() as estimator:
        points = estimator.update(image).faces[0].landmarks[:, :2].astype(int)
    cheek_x, cheek_y = points[50]
    skin = image[cheek_y, cheek_x].tolist()
    shut = image.copy()
    for eye in eyes:
        start, end = points[list(eye)]
        cv2.line(shut, start, end, skin, 15)
        cv2.line(shut, start, end, (30, 30, 30), 2)
    return shut


@pytest.mark.slow
def test_a_gesture_adds_two_columns_and_leaves_the_rest_exactly_as_it_was(taught_table, plain_table):
    assert set(taught_table.columns) - set(plain_table.columns) == {"grin_r", "grin_c"}
    assert taught_table[plain_table.columns].equals(plain_table)


@pytest.mark.slow
def test_a_gesture_follows_the_face(taught_table):
    assert taught_table.grin_r[REST_ROWS].max() < 1
    assert taught_table.grin_r[PEAK_ROWS].min() > 4
    assert taught_table.grin_r.corr(taught_table.AU12_r) > 0.6


@pytest.mark.slow
def test_the_card_records_the_lesson(taught, base):
    [record] = taught.card["taught"]
    assert record["name"] == "grin"
    assert record["personalised"] is False
    assert record["base_model"] == base.hash
    assert record["check"]["recognised"] == record["check"]["repetitions"] == 2
    assert record["check"]["peak"] > record["check"]["rest"] + 2


@pytest.mark.slow
def test_the_card_keeps_what_it_held(taught, base):
    assert taught.card["training"] == base.card["training"]


def test_a_model_taught_by_the_first_release_still_opens(pictures):
    model = rtau.Model.load(Path(__file__).parents[1] / "data" / "taught_v1.npz")
    assert model.card["taught"][0]["name"] == "grin"
    rest, smile = read(model, "grin", pictures["rest"], pictures["smile"])
    assert smile > rest + 1.5


@pytest.mark.slow
def test_teaching_a_name_again_replaces_it_in_its_place(pictures, taught, folder_of):
    frowns = folder_of(*[pictures["rest"], pictures["frown"]] * 2)
    model = rtau.teach("frown", frowns, model=taught, **TWO_REPETITIONS)
    model = rtau.teach("GRIN", frowns, model=model, **TWO_REPETITIONS)
    assert model.names == (*AUS, "grin", "frown")
    assert len(model.head_groups) == len(taught.head_groups) + 1
    assert [record["name"] for record in model.card["taught"]] == ["frown", "grin"]
    assert read(model, "grin", pictures["frown"])[0] > 4


@pytest.mark.slow
def test_an_aus_name_personalises_it_and_adds_no_output(personalised):
    assert personalised.names == AUS
    assert personalised.card["taught"][0]["personalised"]


@pytest.mark.slow
def test_a_personalised_au_runs_from_that_persons_rest_to_their_peak(personalised_table, plain_table):
    smile = personalised_table.AU12_r
    assert smile[REST_ROWS].mean() < 1
    assert smile[PEAK_ROWS].mean() > 4
    assert smile.corr(plain_table.AU12_r) > 0.85


@pytest.mark.slow
def test_the_sides_of_a_personalised_au_follow_its_new_scale(personalised_table):
    table = personalised_table
    unclipped = table[table.AU12_left.between(0.01, 4.99) & table.AU12_right.between(0.01, 4.99)]
    mean_of_sides = (unclipped.AU12_left + unclipped.AU12_right) / 2
    assert mean_of_sides.tolist() == pytest.approx(unclipped.AU12_r.tolist(), abs=0.002)
    assert (unclipped.AU12_left != unclipped.AU12_right).any()


@pytest.mark.slow
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_wink_is_neither_a_blink_nor_the_other_eyes_wink(pictures, base, folder_of, mirrored):
    rest = pictures["rest"]
    wink = with_shut(rest, RIGHT_EYE)
    repetition = [image[:, ::-1] if mirrored else image for image in (rest, wink)]
    model = rtau.teach("wink", folder_of(*repetition * 2), model=base, mirrored=mirrored, **TWO_REPETITIONS)

    other_wink = with_shut(rest, LEFT_EYE)
    blink = with_shut(rest, RIGHT_EYE, LEFT_EYE)
    winking, *idle = read(model, "wink", wink, rest, other_wink, blink)
    assert winking > 3
    assert max(idle) < 1.5


@pytest.mark.slow
def test_a_movement_that_is_marked_as_rest_stops_raising_the_gesture(pictures, base, folder_of):
    smile = pictures["smile"]
    laugh = with_shut(smile, RIGHT_EYE, LEFT_EYE)
    folder = folder_of(pictures["rest"], laugh, pictures["rest"], laugh, smile)
    unmarked = rtau.teach("laugh", folder, fps=1, rest=(0, 2), peak=(1, 3), model=base)
    marked = rtau.teach("laugh", folder, fps=1, rest=(0, 2, 4), peak=(1, 3), model=base)
    assert read(unmarked, "laugh", smile)[0] > 1
    assert read(marked, "laugh", smile)[0] < 1


@pytest.mark.slow
def test_an_open_mouth_is_learnt_from_two_peaks_and_two_rests_in_the_middle_of_talk(data, base):
    labels = pd.read_csv(data / "talk.csv").query("subject == 'grid02'").sort_values("AU25", kind="stable")
    video = data / labels.video.iloc[0]
    times = ((labels.frame - 1) / 25).tolist()
    model = rtau.teach("open", video, rest=times[:2], peak=times[-2:], model=base)

    unmarked = labels.iloc[2:-2]
    table = rtau.process(video, model=model).set_index("frame")
    assert np.corrcoef(table.open_r[unmarked.frame], unmarked.AU25)[0, 1] > 0.7


def test_a_still_face_cannot_be_told_from_rest(pictures, base, folder_of):
    folder = folder_of(*[pictures["rest"]] * 6)
    with pytest.raises(InputError, match="stillness"):
        rtau.teach("stillness", folder, fps=1, rest=(0, 2, 4), peak=(1, 3, 5), model=base)


def test_peaks_that_have_nothing_in_common_get_a_warning(pictures, base, folder_of, notice_codes):
    rest = pictures["rest"]
    folder = folder_of(rest, pictures["smile"], rest, with_shut(rest, RIGHT_EYE))
    model = rtau.teach("muddle", folder, model=base, **TWO_REPETITIONS)
    assert "gesture-not-learnt" in notice_codes()
    assert model.card["taught"][0]["check"]["recognised"] < 2
