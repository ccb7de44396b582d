"""Reading recordings into memory for `process`: one, or many in turn, or many on other processes."""

import math
from collections.abc import Sequence
from contextlib import chdir
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from rtau.errors import InputError, SettingError
from rtau.estimator.settings import Settings
from rtau.files import PathLike
from rtau.notices import Notice, NoticeLog
from rtau.pipeline.session import Session
from rtau.results import Output, Progress, silent
from rtau.spans import Span
from rtau.tables.memory import MemoryOutput

_BATCHES_PER_WORKER = 8  # the model travels with each batch, so thousands of photographs must not each be one


@dataclass(frozen=True)
class TableReader:
    """Reads any recording in one way. It can be sent to a worker."""

    settings: Settings
    span: Span
    fps: float | None
    video_track: int | None

    def read(self, source: PathLike, outputs: Sequence[Output], progress: Progress) -> MemoryOutput:
        """The rows of a recording that is read on its own."""
        rows = MemoryOutput()
        self._run(source, [rows, *outputs], progress, warn=True)
        return rows

    def read_one_of_many(
        self, path: Path, outputs: Sequence[Output] = (), progress: Progress = silent
    ) -> tuple[MemoryOutput, list[Notice]]:
        """The rows, and the notices, which have not been logged. Those and any error name the recording."""
        rows = MemoryOutput()
        try:
            notices = self._run(path, [rows, *outputs], progress, warn=False)
        except (InputError, SettingError) as error:
            is_plain_message = error.args == (str(error),)
            if is_plain_message:  # any other error is rebuilt from its arguments when it leaves a worker
                error.args = (_naming(path, str(error)),)
            raise
        return rows, [replace(notice, text=_naming(path, notice.text)) for notice in notices]

    def _run(self, source: PathLike, outputs: Sequence[Output], progress: Progress, warn: bool) -> list[Notice]:
        with Session(
            source,
            self.settings,
            outputs,
            fps=self.fps,
            video_track=self.video_track,
            span=self.span,
            progress=partial(progress, ""),
            warn=warn,
        ) as session:
            if session.source.live:
                raise SettingError(f"{session.source.name} is live and has no end; read it with rtau.stream")
            for _ in session:
                pass
        return session.notices


def read_in_turn(
    reader: TableReader, paths: Sequence[Path], outputs: Sequence[Output], progress: Progress
) -> list[MemoryOutput]:
    """The rows of each recording. `progress` counts the recordings, and its stage counts the frames of one."""
    parts = []
    for done, path in enumerate(paths):
        rows, notices = reader.read_one_of_many(path, outputs, partial(_show_frames, progress, done, len(paths)))
        _tell(notices)
        parts.append(rows)
    progress("", len(paths), len(paths))
    return parts


def read_on_workers(reader: TableReader, paths: Sequence[Path], jobs: int, progress: Progress) -> list[MemoryOutput]:
    """As `read_in_turn`. Unlike the standard library's workers, joblib's do not run the user's script again."""
    from joblib import Parallel, delayed, parallel_config

    size = math.ceil(len(paths) / (jobs * _BATCHES_PER_WORKER))
    batches = [paths[first : first + size] for first in range(0, len(paths), size)]
    parts: list[MemoryOutput] = []
    progress("", 0, len(paths))
    with parallel_config("loky", inner_max_num_threads=1):
        parallel = Parallel(min(jobs, len(batches)), return_as="generator", batch_size=1, max_nbytes=None)
        for batch in parallel(delayed(_read_batch)(reader, batch, Path.cwd()) for batch in batches):
            for rows, notices in batch:
                _tell(notices)
                parts.append(rows)
            progress("", len(parts), len(paths))
    return parts


def _read_batch(reader: TableReader, paths: Sequence[Path], folder: Path) -> list[tuple[MemoryOutput, list[Notice]]]:
    with chdir(folder):  # a worker outlives the call that started it, and the user may have moved since
        return [reader.read_one_of_many(path) for path in paths]


def _show_frames(progress: Progress, files_done: int, files: int, stage: str, frames: int, total: int | None) -> None:
    progress(f"frame {frames:,} of {total:,}" if total else f"frame {frames:,}", files_done, files)


def _tell(notices: list[Notice]) -> None:
    notice_log = NoticeLog()
    for notice in notices:
        notice_log.add(notice)


def _naming(path: Path, text: str) -> str:
    return text if str(path) in text else f"{path}: {text}"
