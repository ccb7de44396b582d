from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import rtau
from rtau.channels import OPTIONS
from rtau.errors import InputError, SettingError
from rtau.limits import MAX_OUTPUTS
from rtau.results import AUS, Run
from rtau.tables.columns import Columns
from rtau.teaching.gesture_names import check_name

MARKS = {"rest": (0.0, 1.7), "peak": (0.7, 2.7)}
RIGHT_EYE, LEFT_EYE = (33, 133), (362, 263)


@pytest.fixture(scope="module")
def base():
    return rtau.Model.load()


@pytest.fixture(scope="module")
def taught(clip, base):
    return rtau.teach("grin", clip, model=base, **MARKS)


@pytest.fixture(scope="module")
def plain(clip, base):
    return rtau.process(clip, model=base, sides=True)


@pytest.fixture
def film(tmp_path):
    """A folder of these pictures with camera noise. At fps=1, each picture's time is its place."""

    def write(*images):
        rng = np.random.default_rng(0)
        for place, image in enumerate(images):
            cv2.imwrite(
                str(tmp_path / f"{place}.bmp"), (image + rng.normal(0, 2, image.shape)).clip(0, 255).astype("u1")
            )
        return tmp_path

    return write


def read(model, name, *images, **settings):
    with rtau.Estimator(model, smooth_ms=0, **settings) as estimator:
        return [[estimator.update(image) for _ in range(3)][-1].faces[0].aus[name] for image in images]


def shutting(image, *eyes):
    """`image` with a lid of skin and a line of lashes over these eyes."""
    with rtau.Estimator() as estimator:
        points = estimator.update(image).faces[0].landmarks[:, :2]
    shut, skin = image.copy(), image[tuple(points[50, ::-1].astype(int))].tolist()
    for eye in eyes:
        start, end = points[list(eye)].astype(int)
        cv2.line(shut, start, end, skin, 15)
        cv2.line(shut, start, end, (30, 30, 30), 2)
    return shut


def test_a_saved_gesture_follows_the_face_and_leaves_the_rest_exactly_as_it_was(clip, taught, plain, tmp_path):
    taught.save(tmp_path / "grin.npz")
    table = rtau.process(clip, model=tmp_path / "grin.npz", sides=True)
    assert table[plain.columns].equals(plain)
    assert set(table.columns) - set(plain.columns) == {"grin_r", "grin_c"}
    assert table.grin_r[[0, 51]].max() < 1 < 4 < table.grin_r[[21, 81]].min()
    assert table.grin_r.corr(table.AU12_r) > 0.6


def test_the_card_records_the_lesson(taught, base):
    [record] = taught.card["taught"]
    assert (record["name"], record["personalised"], record["base_model"]) == ("grin", False, base.hash)
    assert record["check"]["recognised"] == record["check"]["repetitions"] == 2
    assert record["check"]["peak"] > record["check"]["rest"] + 2
    assert taught.card["training"] == base.card["training"]


def test_a_model_taught_by_the_first_release_still_opens(pictures):
    model = rtau.Model.load(Path(__file__).parents[1] / "data" / "taught_v1.npz")
    assert model.card["taught"][0]["name"] == "grin"
    rest, smile = read(model, "grin", pictures["rest"], pictures["smile"])
    assert smile > rest + 1.5


def test_teaching_a_name_again_replaces_it_in_its_place(pictures, taught, film):
    folder = film(*[pictures["rest"], pictures["frown"]] * 2)
    model = taught
    for name in ("frown", "GRIN"):
        model = rtau.teach(name, folder, fps=1, rest=(0, 2), peak=(1, 3), model=model)
    assert model.names == (*AUS, "grin", "frown")
    assert len(model.head_groups) == len(taught.head_groups) + 1
    assert [record["name"] for record in model.card["taught"]] == ["frown", "grin"]
    assert read(model, "grin", pictures["frown"])[0] > 4


def test_an_aus_name_personalises_it_with_its_sides_and_its_rest(clip, base, plain):
    model = rtau.teach("au 12", clip, model=base, **MARKS)
    table = rtau.process(clip, model=model, sides=True, neutral=(0, 0.05))
    assert model.names == AUS
    assert model.card["taught"][0]["personalised"]
    assert table.AU12_r[[0, 51]].mean() < 1 < 4 < table.AU12_r[[21, 81]].mean()  # calibration has not moved it
    assert table.AU12_r.corr(plain.AU12_r) > 0.85
    inside = table[table[["AU12_left", "AU12_right"]].apply(lambda side: side.between(0.01, 4.99)).all(axis=1)]
    assert ((inside.AU12_left + inside.AU12_right) / 2).tolist() == pytest.approx(inside.AU12_r.tolist(), abs=0.002)
    assert (inside.AU12_left - inside.AU12_right).abs().max() > 0


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_wink_is_neither_a_blink_nor_the_other_eyes_wink(pictures, base, film, mirrored):
    rest = pictures["rest"]
    wink, other, blink = (shutting(rest, *eyes) for eyes in ([RIGHT_EYE], [LEFT_EYE], [RIGHT_EYE, LEFT_EYE]))
    shown = [image[:, ::-1] if mirrored else image for image in (rest, wink)]
    model = rtau.teach("wink", film(*shown * 2), fps=1, rest=(0, 2), peak=(1, 3), model=base, mirrored=mirrored)
    winking, *idle = read(model, "wink", wink, rest, other, blink)
    assert winking > 3
    assert max(idle) < 1.5


def test_a_movement_that_is_marked_as_rest_stops_raising_the_gesture(pictures, base, film):
    rest, smile, laugh = pictures["rest"], pictures["smile"], shutting(pictures["smile"], RIGHT_EYE, LEFT_EYE)
    folder = film(rest, laugh, rest, laugh, smile)
    models = [rtau.teach("x", folder, fps=1, rest=times, peak=(1, 3), model=base) for times in ((0, 2), (0, 2, 4))]
    before, after = (read(model, "x", smile)[0] for model in models)
    assert after < 1 < before


def test_an_open_mouth_is_learnt_from_two_peaks_and_two_rests_in_the_middle_of_talk(data, base):
    labels = pd.read_csv(data / "talk.csv").query("subject == 'grid02'").sort_values("AU25", kind="stable")
    video, times = data / labels.video.iloc[0], ((labels.frame - 1) / 25).tolist()
    model = rtau.teach("open", video, rest=times[:2], peak=times[-2:], model=base)
    read = rtau.process(video, model=model).set_index("frame").open_r[labels.frame]
    assert np.corrcoef(read[2:-2], labels.AU25[2:-2])[0, 1] > 0.7


def test_a_still_face_cannot_be_told_from_rest(pictures, base, film):
    with pytest.raises(InputError, match="nothing cannot be told from rest"):
        rtau.teach("nothing", film(*[pictures["rest"]] * 6), fps=1, rest=(0, 2, 4), peak=(1, 3, 5), model=base)


def test_peaks_that_have_nothing_in_common_get_a_warning(pictures, base, film, caplog):
    folder = film(pictures["rest"], pictures["smile"], pictures["rest"], shutting(pictures["rest"], RIGHT_EYE))
    model = rtau.teach("muddle", folder, fps=1, rest=(0, 2), peak=(1, 3), model=base)
    assert "muddle cannot be told from rest reliably" in caplog.text
    assert model.card["taught"][0]["check"]["recognised"] < 2


@pytest.mark.parametrize(
    ("rest", "peak", "error", "cause"),
    [
        ((0, 2), (1, 40), InputError, "peak time 40 s is outside .* which ends at 4.00 s"),
        ((0, 2), (1, 1e308), InputError, "peak time 1e.308 s is outside"),
        ((-1, 2), (1, 3), SettingError, "rest time -1 s is outside"),
        ((0, 4), (1, 3), InputError, "no face was found in .* at the rest time 4 s"),
        ((0, 2), (1, 2.5), InputError, "no frame near the peak time 2.5 s"),
        ((0, 2), (1, 2.01), SettingError, "rest time 2 s and the peak time 2.01 s are the same moment"),
        ((0, 0), (1, 3), SettingError, "too few rest times: got 1"),
        ((0, 2), None, SettingError, "too few peak times: got 0"),
        (range(21), (1, 3), SettingError, "too many rest times"),
        ((0, float("nan")), (1, 3), SettingError, "must be times in seconds"),
        ("0,2", (1, 3), SettingError, "must be times in seconds"),
        (None, None, SettingError, "is a recording, so give its rest and peak times"),
    ],
)
def test_bad_key_times_name_their_cause(pictures, base, tmp_path, rest, peak, error, cause):
    for place in range(5):
        cv2.imwrite(str(tmp_path / f"{place}.bmp"), pictures["rest"] * (place < 4))
    with pytest.raises(error, match=cause):
        rtau.teach("x", tmp_path, fps=1, rest=rest, peak=peak, model=base)


@pytest.mark.parametrize(
    "name", ["", " ", "a\nb", "\x1b[2J", "x" * 101, "AU12_left", "au45_BLINK", "x_r", "x_c", "x@1", 7]
)
def test_a_name_that_would_clash_or_break_a_line_is_refused(name, base):
    with pytest.raises(SettingError, match="name"):
        check_name(name, base)


@given(
    st.from_regex(r"[^\W_]([^\W_]|[ =+.-]){0,18}[^\W_]", fullmatch=True) | st.sampled_from(["frame", "=1+1", "au18"])
)
def test_any_ordinary_name_is_accepted_and_adds_two_columns_of_its_own(base, given_name):
    name = check_name(given_name, base)
    assume(name not in AUS)
    before, after = (
        {each.casefold() for each in Columns(Run(names, "", include=OPTIONS)).kinds} for names in (AUS, (*AUS, name))
    )
    assert after - before == {f"{name.casefold()}_r", f"{name.casefold()}_c"}
    assert check_name(name, base) == name


@given(st.sampled_from(["AU12", "au12", "AU 12", "Au_012", "AU12_r"]), st.text(" \t", max_size=3))
def test_any_spelling_of_an_au_is_that_au(base, spelling, spaces):
    assert check_name(spaces + spelling + spaces, base) == "AU12"


def test_a_full_model_takes_no_new_gesture(taught):
    more = [replace(taught.head_groups[-1], names=(f"g{count}",)) for count in range(MAX_OUTPUTS - len(taught.names))]
    full = replace(taught, head_groups=(*taught.head_groups, *more))
    assert check_name("grin", full) == "grin"
    with pytest.raises(SettingError, match=f"limit of {MAX_OUTPUTS} outputs"):
        check_name("another", full)
