"""Opening a job's session, calibrated on the trial's neutral."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from rtau.adaptation.neutral import NeutralAuto, NeutralSource, NeutralSpan
from rtau.batch.jobs import TableJob
from rtau.notices import NoticeLog
from rtau.pipeline.session import Session
from rtau.results import Output
from rtau.spans import Span


def open_session(
    job: TableJob, outputs: Callable[[], Iterable[Output]], warnings: NoticeLog
) -> tuple[Session, str | None]:
    """The job's session, and what the trial's own neutral turned out to be."""
    settings = job.options.settings
    rest = job.rest
    if rest is not None and rest.span is None:
        settings = replace(settings, neutral=NeutralSource(rest.path))
    elif rest is not None and isinstance(rest.span, Span):
        settings = replace(settings, neutral=NeutralSpan(rest.span, rest.path, rest.optional))
    elif rest is not None:
        settings = replace(settings, neutral=NeutralAuto(rest.path, rest.since))
    session = Session(job.source, settings, outputs(), fps=job.options.fps, span=job.span)
    return session, session.neutral_origin
