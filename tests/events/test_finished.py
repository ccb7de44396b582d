"""The shape of each event, as the events file gives it."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtau.events.finished import EVENT_COLUMNS, FinishedEvents
from rtau.results import Run
from rtau.tables.events import event_rows
from tests.rig import acted, face

FPS = 20


def rows(faces, *triggers):
    """The events file's rows for these faces, each as a dict."""
    finished = FinishedEvents()
    events = []
    for result in acted(faces, FPS, *triggers):
        events += finished.add(result)
    events += finished.unfinished()
    return [dict(zip(EVENT_COLUMNS, row, strict=True)) for row in event_rows(events, Run((), ""))]


def smile(*corners, doubted=(0, 0)):
    """A face for each frame, with AU12 on straight lines between (seconds, level). `doubted` is a range of seconds."""
    corner_times, levels = np.transpose(corners)
    doubt_start, doubt_end = doubted
    faces = []
    for time in np.arange(round(corner_times[-1] * FPS) + 1) / FPS:
        doubt = "dark" if doubt_start <= time < doubt_end else None
        faces.append(face(doubt=doubt, AU12=np.interp(time, corner_times, levels)))
    return faces


def shape(row):
    return row["cut"], row["duration"], row["rise"], row["fall"], row["speed"]


@given(st.floats(0, 0.6), st.floats(2, 5), st.integers(4, 40), st.integers(4, 40))
def test_rise_and_fall_are_measured_from_the_resting_level(rest, peak, frames_up, frames_down):
    up = frames_up / FPS
    down = frames_down / FPS
    [row] = rows(smile((0, rest), (3, rest), (3 + up, peak), (6, peak), (6 + down, rest), (12, rest)))
    assert (row["rise"], row["fall"]) == pytest.approx((0.8 * up, 0.8 * down), abs=0.001)
    assert row["speed"] == pytest.approx((peak - rest) / up, abs=0.001)


def test_a_video_that_is_played_again_gives_the_same_rows_again():
    finished = FinishedEvents()
    results = acted(smile((0, 0.3), (0.5, 0.3), (1, 4), (1.5, 0), (2, 0)), FPS)
    events = [event for result in results * 2 for event in finished.add(result)]
    first, second = event_rows(events + finished.unfinished(), Run((), ""))
    assert first == second


def test_a_whole_event_has_a_duration_and_its_faces_confidence():
    [row] = rows(smile((0, 0), (1, 4), (2, 4), (3, 0)))
    assert (row["cut"], row["confidence"]) == (None, 0.9)
    assert row["duration"] == pytest.approx(row["offset"] - row["onset"])


@pytest.mark.parametrize(
    ("faces", "expected"),
    [
        (smile((0, 0), (1, 4), (2, 4)), ("end", None, 0.8, None, 4)),
        (smile((0, 0), (1, 4)), ("end", None, None, None, None)),
        (smile((0, 4), (1, 4), (2, 0)), ("start", None, None, 0.8, None)),
        (smile((0, 4), (1, 0)), ("start", None, None, None, None)),
        (smile((0, 2), (1, 4), (2, 4)), ("both", None, None, None, None)),
        (smile((0, 0), (1, 4), (3, 4), (4, 0), doubted=(2, 5)), ("end", None, 0.8, None, 4)),
        ([*smile((0, 0), (1, 4), (2, 4)), None], ("end", None, 0.8, None, 4)),
    ],
    ids=["held to the end", "still rising", "there at the start", "already falling", "both", "doubt", "lost"],
)
def test_what_a_cut_hides_is_empty(faces, expected):
    assert [shape(row) for row in rows(faces)] == [expected]


def test_a_brief_doubt_lowers_the_confidence_and_lends_no_peak():
    faces = smile((0, 0), (1, 4), (2, 4), (3, 0))
    faces[30] = face(0, "dark", AU12=5)
    [row] = rows(faces)
    assert (row["peak"], row["rise"], row["fall"], row["speed"]) == (4, 0.8, 0.8, 4)
    assert row["confidence"] == pytest.approx(0.9 - 0.7 / (row["duration"] * FPS), abs=0.001)


def test_neighbouring_events_meet_in_the_dip_between_them():
    first, second = rows(smile((0, 0), (1, 4), (1.5, 0.5), (2.5, 2), (3, 0)))
    assert (first["rise"], first["fall"], second["rise"], second["fall"]) == (0.8, 0.4, 0.8, 0.4)


def test_a_trigger_has_the_shape_of_the_intensity_that_it_follows():
    found = rows(smile((0, 0), (1, 4), (5, 4), (6, 0)), "soon: AU12 > 2 for 1s", "late: AU12 > 2 for 3s")
    assert {row["name"]: (row["rise"], row["fall"]) for row in found} == {
        "AU12": (0.8, 0.8),
        "soon": (0.8, 0.8),
        "late": (None, 0.8),
    }


def test_a_trigger_that_is_followed_by_a_higher_one_keeps_its_own_fall():
    first = rows(smile((0, 0), (1, 4), (2, 1), (2.5, 5), (4, 5)), "go: AU12 > 3 for 400ms")[0]
    assert (first["name"], first["rise"], first["fall"]) == ("go", 0.8, 0.8)


def test_a_long_event_keeps_its_shape():
    [row] = rows(smile((0, 0), (1, 4), (200, 4), (202, 0)))
    assert (row["rise"], row["fall"], row["speed"]) == (0.8, 1.6, 4)
