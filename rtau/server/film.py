"""A video that was dropped on the page, read exactly as `rtau process` would read it."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePath
from uuid import uuid4

from rtau.adaptation.neutral import Neutral, parse_neutral
from rtau.errors import BaselineError, InputError, RtauError
from rtau.estimator.settings import Settings
from rtau.model.frozen import Model
from rtau.pipeline.session import Session, with_look_ahead
from rtau.server.gauges import Gauges
from rtau.server.protocol import Reply, Request, misread
from rtau.server.recorder import Recorder
from rtau.server.resting import refuse_smile
from rtau.teaching.teach import teach

MAX_VIDEO_FRAMES = 54_000  # half an hour at 30 frames a second: the page holds every result
BATCH_S = 0.1  # of work for one reply


class Film:
    """Takes over the file `received`. Each change of settings starts a new reading, or fails and keeps the old one."""

    ACTIONS = ("read", "calibrate", "uncalibrate", "teach")

    def __init__(self, settings: Settings, folder: Path, received: Path, request: Request) -> None:
        self._name = request.get("name", str)
        suffix = PurePath(self._name).suffix
        if not suffix[1:].isalnum():
            raise misread("name")
        neutral = _span(request) if "start" in request.head else None
        self._path = received.rename(folder / f"{uuid4().hex}{suffix}")
        self._settings = replace(with_look_ahead(settings), neutral=neutral)
        try:
            self._reading = self._open(self._settings)
        except BaseException:
            self._path.unlink()
            raise

    def read(self, request: Request, reply: Reply) -> None:
        with self._naming():
            self._reading.advance(reply)

    def calibrate(self, request: Request, reply: Reply) -> None:
        self._restart(replace(self._settings, neutral=_span(request)))

    def uncalibrate(self, request: Request, reply: Reply) -> None:
        self._restart(replace(self._settings, neutral=None))

    def teach(self, request: Request, reply: Reply) -> Model:
        rest, peak = request.get("rest", list), request.get("peak", list)
        with self._naming():
            return teach(request.get("name", str), self._path, rest=rest, peak=peak, model=self._settings.model)

    def use(self, settings: Settings) -> None:
        self._restart(replace(with_look_ahead(settings), neutral=self._settings.neutral))

    def close(self) -> None:
        self._reading.close()
        self._path.unlink(missing_ok=True)

    def _open(self, settings: Settings) -> "Reading":
        with self._naming():
            try:
                return Reading(self._path, self._name, settings)
            except BaselineError as error:
                fault = str(error).rpartition("; ")[0] or error  # its advice is for the commands
                raise BaselineError(f"Not calibrated: {fault}. Move to a resting face, and press Calibrate.") from None

    def _restart(self, settings: Settings) -> None:
        old, self._reading, self._settings = self._reading, self._open(settings), settings
        old.close()

    @contextmanager
    def _naming(self) -> Iterator[None]:
        try:
            yield
        except RtauError as error:
            raise InputError(str(error).replace(str(self._path), self._name)) from error


class Reading:
    """One pass through a video. The page asks for a batch at a time, so a tab that goes away leaves no work behind."""

    def __init__(self, path: Path, name: str, settings: Settings) -> None:
        self._path, self._name, self._gauges = path, name, Gauges(settings)
        self._over, self._told = False, set[str]()
        with ExitStack() as stack:
            self._session = stack.enter_context(Session(path, settings))
            self._check_length(self._session.source.count or 0)
            if profile := self._session.estimator.neutral:
                refuse_smile(settings.model, profile)
            self._recorder = Recorder(path.parent, self._session.run, name)
            stack.callback(self._recorder.close)
            results = iter(self._session)
            self._results = chain([next(results)], results)  # a file with no frame is refused here
            self._stack = stack.pop_all()

    def advance(self, reply: Reply) -> None:
        if self._over:
            raise misread("request")
        source, recorder = self._session.source, self._recorder
        self._over = True  # unless this batch ends well, with more to come
        deadline = time.monotonic() + BATCH_S
        for result in self._results:
            recorder.write(result)
            self._check_length(recorder.count)
            assert self._session.frame is not None
            reply.show(self._gauges.frame(result, self._session.frame.image.shape))
            if time.monotonic() > deadline:
                self._over = False
                break
        reply.head |= {"count": source.count, "finished": self._over}
        recorder.send(reply, finished=self._over)
        reply.tell((str(each).replace(str(self._path), self._name) for each in self._session.notices), self._told)
        if self._over:
            self.close()

    def close(self) -> None:
        self._stack.close()

    def _check_length(self, count: int) -> None:
        if count > MAX_VIDEO_FRAMES:
            raise InputError(f"{self._name} has more frames than the limit of {MAX_VIDEO_FRAMES:,}; use rtau process")


def _span(request: Request) -> Neutral | None:
    return parse_neutral((request.amount("start"), request.amount("end")))
