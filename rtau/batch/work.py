"""Doing one job, in whichever process it lands."""

import logging
import math
import time
from collections.abc import Iterator, Sequence
from functools import cache, partial

import cv2
from threadpoolctl import threadpool_limits

from rtau.adaptation.prescan import forget_prescan
from rtau.batch.calibrating import open_session
from rtau.batch.jobs import Outcome, Outcomes, TableJob, Tick, Ticks
from rtau.batch.receipts import write_receipt
from rtau.errors import RtauError
from rtau.notices import Notice, NoticeLog
from rtau.results import Output
from rtau.spans import Span
from rtau.tables.derived_files import VIDEO
from rtau.tables.events import EventsOutput
from rtau.tables.table import TableOutput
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
        forget_prescan()


def attempt(job: TableJob, tick: Tick) -> Outcome:
    """Whatever goes wrong with the job is in the outcome. Only an interrupt or a closed pipe is raised."""
    _one_thread()
    warnings = NoticeLog()
    try:
        return _process(job, tick, warnings)
    except RtauError as error:
        return Outcome(warnings=warnings.lines(), error=error)
    except BrokenPipeError:
        raise
    except Exception as error:
        log.debug("%s failed", job.source, exc_info=True)
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        return Outcome(warnings=warnings.lines(), error=RtauError(f"{job.source} could not be processed ({cause})"))


def _process(job: TableJob, tick: Tick, warnings: NoticeLog) -> Outcome:
    done, due = 0, 0.0
    session, neutral = open_session(job, partial(_outputs, job), warnings)
    with session:
        total = _expected(session.source, job.span)
        for done, _ in enumerate(session, 1):
            if (now := time.monotonic()) >= due:
                due = now + TICK_SECONDS
                tick(done, total)
    assert session.frame
    notices = list(dict.fromkeys([*warnings, *session.notices]))
    if session.frame.time + SHORT_SECONDS >= job.span.end:  # the decoder reads ahead, and may have met a cut there
        notices = [notice for notice in notices if notice.code != "video-cut-off"]
    elif job.span.end < math.inf:
        last = f"it has no frame after {session.frame.time:.2f} s in the range {job.span} s"
        cut_off = Notice("trial-cut-off", f"the trial in {job.source} is cut off: {last}")
        warnings.add(cut_off)
        notices.append(cut_off)
    lines = [str(notice) for notice in notices]
    if not job.piped:
        write_receipt(job, lines, neutral)
    return Outcome(done, lines)


def _outputs(job: TableJob) -> Iterator[Output]:
    options = job.options
    yield TableOutput(job.table, format=options.format, openface=options.openface, overwrite=options.overwrite)
    for ending, path in job.companions.items():
        if ending == VIDEO:
            from rtau.view.annotated import VideoOutput

            yield VideoOutput(path, job.source, options.fps, overwrite=options.overwrite)
        else:
            yield EventsOutput(path, overwrite=options.overwrite)


def _expected(source: Source, span: Span) -> int | None:
    """The frames to expect within `span`, if the source says."""
    if not source.fps:
        return source.count
    count = min(source.count or math.inf, span.end * source.fps + 1) - span.start * source.fps
    return max(round(count), 1) if math.isfinite(count) else None


@cache
def _one_thread() -> None:
    """Each worker has one core. A pool in each would fight the others, and could change the order of sums."""
    cv2.setNumThreads(1)
    threadpool_limits(1)
