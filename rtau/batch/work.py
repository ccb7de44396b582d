"""Doing one job, in whichever process it lands."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial

import cv2
from threadpoolctl import threadpool_limits

from rtau.batch.jobs import Outcome, Outcomes, Rest, TableJob, Tick, Ticks
from rtau.batch.receipts import fingerprint, write_receipt
from rtau.errors import InputError, RtauError
from rtau.estimator.neutral import read_baseline, resolve_neutral
from rtau.estimator.people import Baseline
from rtau.estimator.settings import AUTO, Neutral, Settings, Span
from rtau.estimator.survey import forget_survey
from rtau.notices import Notices
from rtau.outputs.companions import VIDEO
from rtau.outputs.events import EventsOutput
from rtau.outputs.table import TableOutput
from rtau.pipeline.session import Session
from rtau.results import Output
from rtau.video.sources import Source

log = logging.getLogger(__name__)

TICK_SECONDS = 0.25
SHORT_SECONDS = 0.5  # a video may end this long before its trial does without a warning


def in_this_process(jobs: Sequence[TableJob], ticks: Ticks) -> Outcomes:
    """The executor without workers. Warnings are logged as they arise."""
    try:
        for index, job in enumerate(jobs):
            yield index, attempt(job, partial(ticks, index))
    finally:
        forget_survey()


def attempt(job: TableJob, tick: Tick) -> Outcome:
    """Whatever goes wrong with the job is in the outcome. Only an interrupt or a closed pipe is raised."""
    _one_thread()
    warnings = Notices()
    try:
        return _process(job, tick, warnings)
    except RtauError as error:
        return Outcome(warnings=warnings, error=error)
    except BrokenPipeError:
        raise
    except Exception as error:
        log.debug("%s failed", job.source, exc_info=True)
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        return Outcome(warnings=warnings, error=RtauError(f"{job.source} could not be processed ({cause})"))


def _process(job: TableJob, tick: Tick, warnings: Notices) -> Outcome:
    done, due = 0, 0.0
    session, neutral = _open(job, warnings)
    with session:
        total = _expected(session.source, job.span)
        for done, _ in enumerate(session, 1):
            if (now := time.monotonic()) >= due:
                due = now + TICK_SECONDS
                tick(done, total)
    assert session.frame
    notices = list(dict.fromkeys([*warnings, *session.notices]))
    if session.frame.time + SHORT_SECONDS >= job.span.end:  # the decoder reads ahead, and may have met a cut there
        notices = [notice for notice in notices if " is cut off after " not in notice]
    elif job.span.end < math.inf:
        last = f"it has no frame after {session.frame.time:.2f} s in the range {job.span} s"
        warnings.add(f"the trial in {job.source} is cut off: {last}")
        notices.append(warnings[-1])
    if not job.piped:
        write_receipt(job, notices, neutral)
    return Outcome(done, notices)


def _outputs(job: TableJob) -> Iterator[Output]:
    options = job.options
    yield TableOutput(job.table, format=options.format, openface=options.openface, overwrite=options.overwrite)
    for ending, path in job.companions.items():
        if ending == VIDEO:
            from rtau.pipeline.annotated import VideoOutput

            yield VideoOutput(path, job.source, options.fps, overwrite=options.overwrite)
        else:
            yield EventsOutput(path, overwrite=options.overwrite)


def _expected(source: Source, span: Span) -> int | None:
    """The frames to expect within `span`, if the source says."""
    if not source.fps:
        return source.count
    count = min(source.count or math.inf, span.end * source.fps + 1) - span.start * source.fps
    return max(round(count), 1) if math.isfinite(count) else None


def _open(job: TableJob, warnings: Notices) -> tuple[Session, str | None]:
    """The job's session, and what the trial's own neutral turned out to be."""

    def session(settings: Settings) -> Session:
        return Session(job.source, settings, _outputs(job), fps=job.options.fps, span=job.span)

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
        warnings.add(f"the trial was left uncalibrated, as {error}")
        return opened, None
    return opened, rest.describe(opened.estimator.chosen)


def _from_another_file(job: TableJob, rest: Rest, warnings: Notices) -> tuple[Neutral, str]:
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
        known.append((profile, described, warnings.copy()))
    profile, described, warnings[:] = known[0]
    return profile, described


def _baseline(rest: Rest, settings: Settings, fps: float | None, warnings: Notices) -> Baseline:
    assert rest.span
    return read_baseline(rest.path, rest.span, settings, warnings, fps, Span(rest.since, rest.since))


@lru_cache(maxsize=32)
def _measured(*key: object) -> list[tuple[Neutral, str, list[str]]]:
    """A place for one resting face and its warnings, so that a person's trials do not each measure it."""
    return []


@cache
def _one_thread() -> None:
    """Each worker has one core. A pool in each would fight the others, and could change the order of sums."""
    cv2.setNumThreads(1)
    threadpool_limits(1)
