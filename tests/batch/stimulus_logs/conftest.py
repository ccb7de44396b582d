"""Cutting recordings by logs, without running the trials."""

from pathlib import Path

import pytest

from rtau.batch.markers import read_markers
from rtau.batch.rows import TrialRequest
from rtau.batch.stimulus_logs.options import LogOptions
from tests.batch.stimulus_logs.layouts import Layout


@pytest.fixture
def cut(tmp_path, monkeypatch):
    """The trials of a `Layout`, of a log's text, or of several texts by name. A recording may be just its path."""
    monkeypatch.chdir(tmp_path)

    def trials(logs, *recordings, **options):
        if isinstance(logs, str):
            logs = {"log.csv": logs}
        layouts = [logs] if isinstance(logs, Layout) else [Layout(name, text) for name, text in logs.items()]
        paths = [Path(layout.write()) for layout in layouts]
        requests = [TrialRequest(video, Path(video)) if isinstance(video, str) else video for video in recordings]
        by_log = read_markers(paths, requests, LogOptions(**{**layouts[0].options, **options}))
        return [trial for log_trials in by_log.values() for trial in log_trials]

    return trials


@pytest.fixture
def notices(caplog):
    """The text of each notice so far, by its code. No code may come twice."""

    def by_code():
        logged = [record.notice for record in caplog.records if hasattr(record, "notice")]
        assert len({notice.code for notice in logged}) == len(logged)
        return {notice.code: notice.text for notice in logged}

    return by_code
