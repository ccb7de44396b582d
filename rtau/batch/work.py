"""Doing one job, in whichever process it lands."""

import logging
import math
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

from rtau.batch.jobs import BatchProgress, JobProgress, Outcome, Outcomes, TableJob
from rtau.batch.threads import one_thread
from rtau.errors import RtauError
from rtau.notices import Notice, NoticeLog
from rtau.pipeline.session import Session, Shared
from rtau.results import Output
from rtau.study.job_record import SIDECAR_KEY, JobRecord
from rtau.study.notes import bounded
from rtau.tables.derived_files import PICTURE, VIDEO, beside
from rtau.tables.events import EventsOutput
from rtau.tables.table import TableOutput

log = logging.getLogger(__name__)

PROGRESS_EVERY_S = 0.25
MAX_SHORTFALL_S = 0.5  # a video may end this long before its trial does without a warning

_CUT_VIDEO_CODES = ("video-cut-off", "video-unreadable")


def in_this_process(jobs: Sequence[TableJob], progress: BatchProgress) -> Outcomes:
    """The executor without workers. Warnings are logged as they arise."""
    with closing(Shared()) as shared:
        for index, job in enumerate(jobs):
            yield index, attempt(job, partial(progress, index), shared)


def attempt(job: TableJob, progress: JobProgress, shared: Shared) -> Outcome:
    """Do the job. Whatever goes wrong with it is in the outcome; only an interrupt or a closed pipe is raised."""
    try:
        with one_thread():
            return _make_table(job, progress, shared)
    except RtauError as error:
        return Outcome(error=error)
    except BrokenPipeError:
        raise
    except Exception as error:
        log.debug("%s failed", job.source, exc_info=True)
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        return Outcome(error=RtauError(f"{job.source} could not be processed ({cause})"))


class _JobTable(TableOutput):
    """A job's table, whose sidecar gets the job's record just before the two are published."""

    def __init__(self, job: TableJob) -> None:
        options = job.options
        super().__init__(job.table, format=options.format, openface=options.openface, overwrite=options.overwrite)
        self._job = job
        self.session: Session | None = None
        self.record = JobRecord()

    def close(self, finished: bool) -> None:
        try:
            if finished and self.session:
                self.record = JobRecord(self._job.key, self.session.neutral_origin, _notices(self._job, self.session))
                self.add_to_sidecar({SIDECAR_KEY: self.record.to_json()})
        except BaseException:
            super().close(False)
            raise
        super().close(finished)


def _make_table(job: TableJob, progress: JobProgress, shared: Shared) -> Outcome:
    settings = job.options.settings
    if job.person:
        settings = settings.for_person(job.person)
    if job.neutral:
        settings = replace(settings, neutral=job.neutral)
    table = _JobTable(job)
    outputs = [table, *(_derived_output(job, ending) for ending in job.derived)]
    with Session(
        job.source,
        settings,
        outputs,
        fps=job.options.fps,
        video_track=job.options.video_track,
        span=job.span,
        shared=shared,
        progress=_now_and_then(progress),
    ) as session:
        table.session = session
        frame_count = sum(1 for _ in session)
    return Outcome(frame_count, table.record.notices)


def _now_and_then(progress: JobProgress) -> JobProgress:
    """Passes on the first report, and then one every `PROGRESS_EVERY_S`."""
    next_report = 0.0

    def report(done: int, expected: int | None) -> None:
        nonlocal next_report
        if time.monotonic() >= next_report:
            next_report = time.monotonic() + PROGRESS_EVERY_S
            progress(done, expected)

    return report


def _derived_output(job: TableJob, ending: str) -> Output:
    path = beside(job.table, ending)
    if ending in (VIDEO, PICTURE):
        from rtau.view.annotated import VideoOutput

        options = job.options
        return VideoOutput(path, job.source, options.fps, hides_face=job.hides_face, overwrite=options.overwrite)
    return EventsOutput(path, overwrite=job.options.overwrite)


def _notices(job: TableJob, session: Session) -> tuple[Notice, ...]:
    """What the session warned of, as far as it concerns the job's stretch of the video."""
    notices = session.notices
    last_time = session.estimator.observed.empty_result.time
    reached_its_end = last_time + MAX_SHORTFALL_S >= job.span.end
    if reached_its_end:  # so it has lost next to nothing, even if the video is cut off just there
        notices = [notice for notice in notices if notice.code not in _CUT_VIDEO_CODES]
    elif job.span.end < math.inf:
        missing = f"it has no frame after {last_time:.2f} s in the range {job.span} s"
        cut_off = Notice("trial-cut-off", f"the trial in {job.source} is cut off: {missing}")
        NoticeLog().add(cut_off)
        notices = [*notices, cut_off]
    counts = Counter(session.source.notice_log.counts()) + Counter(session.estimator.notice_log.counts())
    return bounded(notices, counts)
