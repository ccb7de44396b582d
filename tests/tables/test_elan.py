import os
from dataclasses import replace

import pympi
import pytest

from rtau.results import NO_FACE, Event, Result
from rtau.tables.events import EventsOutput

AWKWARD = [("\x01", r"\x01"), ("\x1b", r"\x1b"), ("\uffff", r"\uffff"), ("\n", r"\n"), ("<&顔", "<&顔")]


def read(output):
    return pympi.Eaf(str(output.path))


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such name")
@pytest.mark.parametrize(("characters", "spelled"), AWKWARD)
def test_any_name_of_a_video_gives_a_valid_file(feed, run, tmp_path, characters, spelled):
    video = tmp_path / f"a{characters}.mp4"
    video.write_bytes(b"video")
    document = read(feed(EventsOutput(tmp_path / "t.eaf"), run=replace(run, source=str(video))))
    assert document.media_descriptors[0]["RELATIVE_MEDIA_URL"] == f"./a{spelled}.mp4"


@pytest.mark.parametrize(("characters", "spelled"), AWKWARD)
def test_any_name_of_an_event_gives_a_valid_file(feed, run, results, tmp_path, characters, spelled):
    name = f"a{characters}"
    events = tuple(Event(name, kind, time, 2.0, 0) for kind, time in [("onset", 0), ("apex", 0.1), ("offset", 0.2)])
    output = feed(EventsOutput(tmp_path / "t.eaf"), [Result(1, 0.2, (), events)], replace(run, names=(name,)))
    assert read(output).get_annotation_data_for_tier(f"a{spelled}")[0][:2] == (0, 200)


@pytest.mark.parametrize(("characters", "spelled"), AWKWARD)
def test_any_name_of_a_marker_gives_a_valid_file(run, tmp_path, characters, spelled):
    output = EventsOutput(tmp_path / "t.eaf")
    output.open(run)
    output.mark(Event(f"a{characters}", "marker", 0.5, 0.0, NO_FACE))
    output.close(True)
    assert read(output).get_annotation_data_for_tier(f"a{spelled}")[0][:2] == (500, 501)
