"""One source, read by one estimator, into any number of outputs."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from typing import Self

from rtau.errors import InputError, SettingError
from rtau.estimator.estimator import Estimator
from rtau.estimator.settings import AUTO, Settings
from rtau.estimator.smoother import LOOK_AHEAD
from rtau.files import PathLike
from rtau.files.atomic import refuse_overwrite
from rtau.notices import Notice
from rtau.pipeline.markers import Markers
from rtau.results import Frame, Output, Result, Run
from rtau.spans import WHOLE, Span
from rtau.video.sources import frames, paced, read_ahead


def with_look_ahead(settings: Settings) -> Settings:
    """The settings for a recording: late enough that the smoother matches whole-clip smoothing."""
    return replace(settings, lag_ms=max(settings.lag_ms, LOOK_AHEAD * settings.smooth_ms), whole_file=True)


def describe_run(settings: Settings, fps: float | None = None, span: Span = WHOLE) -> dict[str, object]:
    """All that decides a table's numbers, apart from the video and the model: `Run.settings`."""
    end = span.end if span.end < math.inf else None
    return {**settings.describe(), "fps": fps, "start": span.start, "end": end}


class Session:
    """Opens the source, the estimator and the outputs at once. Iterate over it once; it closes itself at the end.

    `size` and `fps` are as for `frames`. Only frames within `span` are read. `pace` plays a recording as a camera
    would show it. Each result has been written to the outputs by the time that it is yielded.
    """

    def __init__(
        self,
        source: PathLike | int,
        settings: Settings,
        outputs: Iterable[Output] = (),
        *,
        size: tuple[int, int] | None = None,
        fps: float | None = None,
        span: Span = WHOLE,
        pace: bool = False,
    ) -> None:
        outputs = list(outputs)
        refuse_overwrite([getattr(output, "path", None) for output in outputs], [source])
        if settings.color != "bgr":
            raise SettingError("color describes the arrays given to Estimator.update; leave it out for a source")
        settings = replace(settings, needed=tuple(need for output in outputs for need in getattr(output, "needs", ())))
        self.frame: Frame | None = None  # the newest, which a result trails by the lag
        self._span, self._outputs = span, outputs
        self._finished = self._stopped = False
        with ExitStack() as stack:
            opened = stack.enter_context(frames(source, size=size, fps=fps, start=span.start))
            recording = None if opened.live else source
            self.estimator = stack.enter_context(Estimator.of(settings, recording, fps, span))  # type: ignore[arg-type]
            self.endless = opened.live  # so whoever leaves the loop has finished the recording
            self.source = stack.enter_context(paced(opened) if pace else read_ahead(opened))
            if refit := self.estimator.stages.refit:
                refit.waits = not self.source.live
            settings = self.estimator.settings
            if chosen := self.estimator.chosen:
                settings = replace(settings, neutral=f"{AUTO} {', '.join(map(str, chosen))}")
            self.run = Run(
                settings.names,
                settings.model.hash,
                opened.name,
                describe_run(settings, fps, span),
                settings.max_faces,
                opened.fps,
                opened.stills,
                settings.include,
                self.source.live,
                opened.offset,
                needed=settings.needed,
            )
            for output in outputs:
                output.open(self.run)
                stack.callback(lambda output=output: output.close(self._finished))  # type: ignore[misc]
            self.markers = Markers(self.source.live)
            stack.callback(self.markers.finish, outputs)
            self._stack = stack.pop_all()

    def __iter__(self) -> Iterator[Result]:
        with self:
            count = faces = 0
            try:
                for result in map(self.markers.add_to, self._results()):
                    for output in self._outputs:
                        output.write(result)
                    count, faces = count + 1, faces + len(result.faces)
                    yield result
            except (GeneratorExit, KeyboardInterrupt):
                self._finished = self.endless and count > 0
                raise
            if not self._stopped:
                if not count:
                    raise InputError(f"{self.source.name} has no frame in the range {self._span} s")
                self._finished = True
            if count and not faces:
                self.estimator.notice_log.add(Notice("no-face", f"no face was found in {self.source.name}"))

    @property
    def notices(self) -> list[Notice]:
        """All that the run has warned of so far: first the source's problems, then what the estimator found."""
        return [*self.source.notice_log, *self.estimator.notice_log]

    def stop(self, finished: bool = False) -> None:
        """End the loop after the frames already read. Any thread, or a signal handler, may call this.

        `finished` says that the recording is complete, as when a user ends a camera's.
        """
        self._stopped, self._finished = True, finished
        self.source.close()

    def close(self) -> None:
        self._stack.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _results(self) -> Iterator[Result]:
        try:
            for frame in self.source:
                if frame.time > self._span.end:
                    break
                if frame.time >= self._span.start:
                    self.frame = frame
                    yield from self.estimator.feed(frame)
        except InputError:  # an unplugged camera does not cost the frames that the lag holds back
            yield from self.estimator.flush()
            raise
        yield from self.estimator.flush()
