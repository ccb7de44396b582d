"""What the trials of one run share, so that a recording is pre-scanned once, and a person's neutral is read once."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Generic, TypeVar

from rtau.adaptation.prescan import PreScan, prescan
from rtau.adaptation.sample import NeutralFace, sample_file, sample_span
from rtau.adaptation.video import ReaderSettings, Rereadable
from rtau.spans import Span

_MAX_ANSWERS = 32  # of each kind

Answer = TypeVar("Answer")


class NeutralCache:
    """The slow steps of `measure_neutral`, which remember their latest answers. Threads may share one.

    It holds people's faces and what tells them apart, and does not notice a file that changes. So keep it for one
    run at most. The answers are shared, and must not be changed.
    """

    def __init__(self) -> None:
        self._prescans = _RecentAnswers[PreScan]()
        self._samples = _RecentAnswers[list[NeutralFace]]()

    def prescan(self, recording: Rereadable, reader: ReaderSettings) -> PreScan:
        return self._prescans.get((recording, reader.key), lambda: prescan(recording, reader))

    def sample_span(self, recording: Rereadable, span: Span, reader: ReaderSettings) -> list[NeutralFace]:
        return self._samples.get((recording, span, reader.key), lambda: sample_span(recording, span, reader))

    def sample_file(self, path: Path, reader: ReaderSettings) -> list[NeutralFace]:
        return self._samples.get((path, reader.key), lambda: sample_file(path, reader))

    def clear(self) -> None:
        """Forget everyone."""
        self._prescans = _RecentAnswers()
        self._samples = _RecentAnswers()


class _RecentAnswers(Generic[Answer]):
    """Unlike `functools.lru_cache` it keeps no arguments, which would hold each job's own copy of the model."""

    def __init__(self) -> None:
        self._answers: OrderedDict[Hashable, Answer] = OrderedDict()  # the longest unused first
        self._lock = threading.Lock()

    def get(self, key: Hashable, work_out: Callable[[], Answer]) -> Answer:
        with self._lock:
            if key in self._answers:
                self._answers.move_to_end(key)
                return self._answers[key]
        answer = work_out()  # it takes seconds, in which other threads may look for other keys
        with self._lock:
            self._answers[key] = answer
            if len(self._answers) > _MAX_ANSWERS:
                self._answers.popitem(last=False)
        return answer
