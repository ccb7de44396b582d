"""A session: one source, read by one estimator, into any number of outputs."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Self

from rtau.adaptation.cache import NeutralCache
from rtau.adaptation.neutral import NeutralAuto, NeutralSpan
from rtau.adaptation.spool import ObservationSpool
from rtau.adaptation.video import Excerpt
from rtau.errors import InputError, SettingError
from rtau.estimator.estimator import Estimator
from rtau.estimator.preparation import prepare
from rtau.estimator.settings import Settings
from rtau.estimator.smoother import LOOK_AHEAD_TIME_CONSTANTS
from rtau.files import PathLike
from rtau.files.atomic import refuse_overwrite
from rtau.notices import Notice, NoticeLog
from rtau.pipeline.handover import Handover
from rtau.pipeline.markers import Markers
from rtau.pipeline.outputs import OutputGroup
from rtau.results import Frame, Output, Result, Run
from rtau.spans import WHOLE, Span
from rtau.video.base import Source
from rtau.video.names import is_pipe
from rtau.video.stretches import StretchReader
from rtau.video.threads import paced, read_ahead

OVERDUE_AFTER_S = 1.0  # how late a live frame may be before its source is taken to have stalled


def with_look_ahead(settings: Settings) -> Settings:
    """The settings for a recording: results come late enough that the smoother matches smoothing the whole clip."""
    lag_ms = max(settings.lag_ms, LOOK_AHEAD_TIME_CONSTANTS * settings.smooth_ms)
    return replace(settings, lag_ms=lag_ms, whole_file=True)


def describe_run(
    settings: Settings, fps: float | None = None, video_track: int | None = None, span: Span = WHOLE
) -> dict[str, object]:
    """`Run.settings`: all that decides a table's numbers, apart from the video and the model."""
    end = span.end if span.end < math.inf else None
    described = {**settings.describe(), "fps": fps, "start": span.start, "end": end}
    if video_track is not None:
        described["video_track"] = int(video_track)
    return described


def _expected_frames(source: Source, span: Span) -> int | None:
    """How many frames lie within `span`, if the source says."""
    if not source.fps:
        return source.count
    last_frame = min(source.count or math.inf, span.end * source.fps + 1)
    count = last_frame - span.start * source.fps
    return max(round(count), 1) if math.isfinite(count) else None


@dataclass(frozen=True)
class Shared:
    """What the sessions of one run hand on to one another. Only one may use it at a time."""

    neutrals: NeutralCache = field(default_factory=NeutralCache)
    stretches: StretchReader = field(default_factory=StretchReader)

    def close(self) -> None:
        self.stretches.close()


class Session:
    """Opens the source, the estimator and the outputs at once. Iterate over it once; it closes itself at the end.

    Each result has been written to the outputs by the time that it is yielded.

    Args:
        source: as for `frames`, and so are `size`, `fps` and `video_track`.
        settings: the estimator's.
        outputs: each is opened now, and closed with the session.
        span: only the frames within these seconds are read.
        pace: play a recording as a camera would show it.
        shared: by the trials of one run, so that a neutral is read only once, and their video is decoded only once.
        progress: after each frame that is tracked, it is told how many have been, and how many to expect if known.
        warn: whether to log each notice as it arises. `notices` lists them either way.

    Attributes:
        run: what the outputs were told of the run.
        frame: the newest frame that was read, which a result trails by the lag. After a refit to a whole recording it
            may stay None, as that has read the frames already.
        endless: the source is a camera or a stream, so whoever leaves the loop has finished the recording.
        neutral_origin: `MeasuredNeutral.origin`.
        handover: knows when the loop is inside an output that may block.
    """

    def __init__(
        self,
        source: PathLike | int,
        settings: Settings,
        outputs: Iterable[Output] = (),
        *,
        size: tuple[int, int] | None = None,
        fps: float | None = None,
        video_track: int | None = None,
        span: Span = WHOLE,
        pace: bool = False,
        shared: Shared | None = None,
        progress: Callable[[int, int | None], None] = lambda done, expected: None,
        warn: bool = True,
    ) -> None:
        self.handover = Handover()
        self._outputs = OutputGroup(outputs, self.handover)
        refuse_overwrite([getattr(output, "path", None) for output in self._outputs], [source])
        if settings.color != "bgr":
            raise SettingError("color describes the arrays given to Estimator.update; leave it out for a source")
        settings = replace(settings, needed=self._outputs.needs)
        _refuse_to_read_pipe_twice(source, settings)
        self.frame: Frame | None = None
        self._coming: Iterator[Result] = iter(())  # kept here, so that another thread can take over the loop
        self._span = span
        self._is_finished = False  # what the outputs are told when they close
        self._is_stopped = False

        with ExitStack() as stack:
            shared = shared or stack.enter_context(closing(Shared()))
            opened = shared.stretches.open(source, span, size=size, fps=fps, video_track=video_track, warn=warn)
            stack.enter_context(opened)
            expected = _expected_frames(opened, span)
            self._on_frame = lambda count: progress(count, expected)
            self.endless = opened.live
            is_read_once = opened.live or is_pipe(source)
            excerpt = Excerpt(source, opened.name, fps, span, is_live=is_read_once, video_track=video_track)
            drops_frames = opened.live or pace
            notices = NoticeLog(quiet=not warn)
            prepared = prepare(
                settings,
                excerpt,
                notices=notices,
                neutral_cache=shared.neutrals,
                wait_for_refit=not drops_frames,
                on_frame=self._on_frame,
            )
            self._spool = stack.enter_context(closing(prepared.observed)) if prepared.observed else None
            self.neutral_origin = prepared.neutral.origin
            self.estimator = stack.enter_context(Estimator.of(prepared))
            self.source = stack.enter_context(paced(opened) if pace else read_ahead(opened))
            self.run = self._describe(opened, fps, video_track)
            for output in self._outputs:
                output.open(self.run)
                stack.callback(self._close_output, output)
            self.markers = Markers(self.source.live)
            stack.callback(self.markers.finish, self._outputs)
            self._stack = stack.pop_all()

    def __iter__(self) -> Iterator[Result]:
        with self:
            has_result = False
            has_face = False
            self._coming = self._results()
            try:
                for result in self._coming:
                    self._outputs.write(result)
                    has_result = True
                    has_face = has_face or bool(result.faces)
                    yield result
            except (GeneratorExit, KeyboardInterrupt):
                self._is_finished = self.endless and has_result
                raise
            if not self._is_stopped:
                if not has_result:
                    raise InputError(f"{self.source.name} has no frame in the range {self._span} s")
                self._is_finished = True
            if has_result and not has_face:
                self.estimator.notice_log.add(Notice("no-face", f"no face was found in {self.source.name}"))

    @property
    def notices(self) -> list[Notice]:
        """All that the run has warned of so far: first the source's problems, then what the estimator found."""
        return [*self.source.notice_log, *self.estimator.notice_log]

    @property
    def is_overdue(self) -> bool:
        """Whether a live source should have reached the end of the span by now, going by its newest frame."""
        frame = self.frame
        if frame is None or not self.source.live:
            return False
        end_due_at = frame.arrived + self._span.end - frame.time
        return perf_counter() > end_due_at + OVERDUE_AFTER_S

    def stop(self, finished: bool = False) -> None:
        """End the loop after the frames already read. Any thread, or a signal handler, may call this.

        `finished` says that the recording is complete, as when a user ends a camera's.
        """
        self._is_finished = finished
        self._is_stopped = True
        self.source.close()

    def finish_without(self, stuck: object) -> None:
        """Finish a stopped session on this thread, having taken it over from a loop that is blocked in `stuck`."""
        with self:
            self._outputs.finish_without(stuck, self._coming)

    def close(self) -> None:
        self._coming = iter(())
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _describe(self, opened: Source, fps: float | None, video_track: int | None) -> Run:
        """`opened` is the source as `frames` gave it, before it was paced or read ahead."""
        settings = self.estimator.settings
        return Run(
            names=settings.names,
            model_hash=settings.model.hash,
            source=opened.name,
            settings=describe_run(settings, fps, video_track, self._span),
            max_faces=settings.face_count,
            fps=opened.fps,
            stills=opened.stills,
            include=settings.include,
            live=self.source.live,
            offset=opened.offset,
            needed=settings.needed,
            people=settings.person_names,
        )

    def _results(self) -> Iterator[Result]:
        results_by_frame = self._replay(self._spool) if self._spool else self._read()
        try:
            for results in results_by_frame:
                yield from map(self.markers.add_to, results)
        except InputError:  # an unplugged camera does not cost the frames that the lag holds back
            yield from map(self.markers.add_to, self.estimator.flush())
            raise
        yield from map(self.markers.add_to, self.estimator.flush())

    def _read(self) -> Iterator[list[Result]]:
        """The results that each frame brings."""
        count = 0
        for frame in self.source:
            if self._span.ends_before(frame.time):
                break
            if self._span.holds(frame.time):
                self.frame = frame
                self._outputs.see_frame(frame)
                count += 1
                yield self.estimator.feed(frame)
                self._on_frame(count)

    def _replay(self, spool: ObservationSpool) -> Iterator[list[Result]]:
        """As `_read`, from what the refit has observed. Tracking a second time would nearly double the run."""
        for frame in spool:
            if self._is_stopped:
                break
            yield self.estimator.feed_observed(frame)

    def _close_output(self, output: Output) -> None:
        self._outputs.close(output, self._is_finished)


def _refuse_to_read_pipe_twice(source: PathLike | int, settings: Settings) -> None:
    needs_earlier_pass = settings.refit or isinstance(settings.neutral, NeutralSpan | NeutralAuto)
    if settings.whole_file and needs_earlier_pass and is_pipe(source):
        reason = "a refit, or a neutral within it, reads it twice"
        raise SettingError(f"{source} is a pipe, but {reason}; save it as a file first")
