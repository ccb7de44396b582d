import time
from dataclasses import replace
from pathlib import Path

import pytest

from rtau.tables.derived_files import outdated
from rtau.tables.events import EventsOutput
from rtau.tables.table import TableOutput

OTHER_SETTINGS = {"smooth_ms": 0}


def warnings_of_outdated(caplog):
    notices = [getattr(record, "notice", None) for record in caplog.records]
    return [notice.text for notice in notices if notice and notice.code == "derived-file-outdated"]


@pytest.fixture
def table(feed, tmp_path):
    return feed(TableOutput(tmp_path / "t.csv")).path


@pytest.fixture
def events(feed, tmp_path):
    return feed(EventsOutput(tmp_path / "t.events.csv")).path


def test_events_stay_current_when_their_table_is_made_again_in_the_same_way(feed, table, events, caplog):
    feed(TableOutput(table))
    assert outdated(table) == warnings_of_outdated(caplog) == []


@pytest.mark.parametrize("change", [{"settings": OTHER_SETTINGS}, {"model_hash": "other"}])
def test_events_are_kept_and_named_when_their_table_is_made_in_another_way(feed, run, table, events, caplog, change):
    before = events.read_bytes()
    feed(TableOutput(table), run=replace(run, **change))
    assert events.read_bytes() == before
    assert outdated(table) == [events]
    (warning,) = warnings_of_outdated(caplog)
    assert str(events) in warning


def test_the_events_of_a_video_that_has_grown_since_are_outdated(feed, run, table, events):
    Path(run.source).write_bytes(b"video, for longer")
    feed(TableOutput(table))
    assert outdated(table) == [events]


def test_events_that_the_same_run_is_making_again_get_no_warning(feed, run, table, events, caplog):
    run = replace(run, settings=OTHER_SETTINGS)
    output = EventsOutput(events)
    output.open(run)
    feed(TableOutput(table), run=run)
    output.close(True)
    assert outdated(table) == warnings_of_outdated(caplog) == []


def test_a_users_own_file_is_not_outdated(table):
    table.with_name("t.events.csv").write_text("mine")
    assert outdated(table) == []


def test_a_video_without_a_sidecar_is_outdated_by_a_newer_table(table):
    stored = Path(__file__).parents[1] / "data" / "files_v2" / "out"
    assert outdated(stored / "take.csv") == []
    video = table.with_name("t.annotated.mp4")
    video.write_bytes((stored / "take.annotated.mp4").read_bytes())
    assert outdated(table) == [video]


@pytest.mark.parametrize("earlier_s", [0, 60])
def test_the_events_of_an_earlier_recording_are_outdated(feed, results, tmp_path, earlier_s):
    first = replace(results[0], time=earlier_s, arrived=time.perf_counter())
    events = feed(EventsOutput(tmp_path / "t.events.csv", live=True), [first]).path
    table = feed(TableOutput(tmp_path / "t.csv", live=True), [replace(first, time=0)]).path
    assert outdated(table) == ([events] if earlier_s else [])
