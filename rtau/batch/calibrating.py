"""Opening a job's session, calibrated on the trial's neutral."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache

from rtau.adaptation.neutral import read_baseline, resolve_neutral
from rtau.adaptation.trial_neutral import TrialNeutral
from rtau.batch.jobs import TableJob
from rtau.batch.receipts import fingerprint
from rtau.errors import InputError, RtauError
from rtau.estimator.people import Baseline
from rtau.estimator.settings import AUTO, Neutral, Settings
from rtau.notices import Notice, NoticeLog
from rtau.pipeline.session import Session
from rtau.results import Output
from rtau.spans import Span


def open_session(
    job: TableJob, outputs: Callable[[], Iterable[Output]], warnings: NoticeLog
) -> tuple[Session, str | None]:
    """The job's session, and what the trial's own neutral turned out to be."""

    def session(settings: Settings) -> Session:
        return Session(job.source, settings, outputs(), fps=job.options.fps, span=job.span)

    settings, rest = job.options.settings, job.rest
    if rest is None:
        return session(settings), None
    if not rest.span or rest.path != job.source:
        profile, described = _from_another_file(job, rest, warnings)
        return session(replace(settings, neutral=profile)), described
    if rest.span == AUTO and settings.max_faces == 1:  # as a range, so that nobody else can be taken for the subject
        spans = _baseline(rest, settings, job.options.fps, warnings).spans
        return session(replace(settings, neutral=spans[0])), rest.describe(spans)
    try:
        opened = session(replace(settings, neutral=rest.span))
    except InputError as error:
        if not rest.optional:
            raise
        opened = session(settings)  # which fails too if the fault is not the baseline's
        warnings.add(Notice("left-uncalibrated", f"the trial was left uncalibrated, as {error}"))
        return opened, None
    return opened, rest.describe(opened.estimator.chosen)


def _from_another_file(job: TableJob, rest: TrialNeutral, warnings: NoticeLog) -> tuple[Neutral, str]:
    settings = replace(job.options.settings, neutral=rest.path, max_faces=1)
    known = _measured(rest, fingerprint(rest.path), job.options.fps, settings.model.hash, str(settings.describe()))
    if not known:
        try:
            if rest.span is None:
                profile, described = resolve_neutral(settings, warnings).neutral, rest.describe()
            else:
                baseline = _baseline(rest, settings, job.options.fps, warnings)
                profile, described = baseline.profiles[0], rest.describe(baseline.spans)
        except RtauError as error:
            raise InputError(f"{job.source} cannot be calibrated: {error}") from error
        known.append((profile, described, list(warnings)))
    profile, described, notices = known[0]
    for notice in notices:
        warnings.add(notice)
    return profile, described


def _baseline(rest: TrialNeutral, settings: Settings, fps: float | None, warnings: NoticeLog) -> Baseline:
    assert rest.span
    return read_baseline(rest.path, rest.span, settings, warnings, fps, Span(rest.since, rest.since))


@lru_cache(maxsize=32)
def _measured(*key: object) -> list[tuple[Neutral, str, list[Notice]]]:
    """A place for one resting face and its warnings, so that a person's trials do not each measure it."""
    return []
