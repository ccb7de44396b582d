"""`process`: recordings into one pandas table."""

import math
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, TypeGuard, Unpack

from rtau.errors import InputError, SettingError
from rtau.estimator.keywords import takes_settings
from rtau.estimator.settings import Options, Settings
from rtau.files import PathLike
from rtau.files.media import is_image, is_video, visible_files
from rtau.limits import MAX_JOBS
from rtau.model.frozen import Model
from rtau.pipeline.calls import protect_files
from rtau.pipeline.session import with_look_ahead
from rtau.pipeline.table_reader import TableReader, read_in_turn, read_on_workers
from rtau.results import Output, Progress, silent
from rtau.spans import Span
from rtau.tables.memory import one_table
from rtau.video.discovery import discover
from rtau.video.sources import frames

if TYPE_CHECKING:
    import pandas as pd

BAR_AFTER_S = 1.0  # a job that ends sooner shows no bar unasked


@takes_settings
def process(
    source: PathLike | Iterable[PathLike],
    *,
    outputs: Iterable[Output] = (),
    start: float = 0.0,
    end: float | None = None,
    jobs: int = 1,
    progress: bool | None = None,
    fps: float | None = None,
    video_track: int | None = None,
    model: Model | PathLike | None = None,
    config: PathLike | None = None,
    **options: Unpack[Options],
) -> "pd.DataFrame":
    """Read whole recordings into one table.

    The smoother also uses the frames that follow, so it adds no lag. A neutral that lies in a recording, and a
    refit, correct it from its first frame. Nothing carries over from one recording to the next.

    Args:
        source: a video, an image, a folder of either, or a list of any of those.
        outputs: tables, streams or your own `Output` objects, which get each result too. Only for one recording.
        start: the second at which to begin each video. Rows keep the frame numbers and times of the whole.
        end: the second at which to stop.
        jobs: how many recordings to read at a time, each in a process of its own.
        progress: whether to show a bar. By default a long job has one in a terminal or a notebook.
        fps: the rate at which a folder's images form one sequence, or that of a raw video without a clock.
        video_track: which video track of a file to read, from 1.
        model: as for `Estimator`. So are `config`, a TOML file of settings, and all the arguments that follow.

    Returns:
        A row for each face in each frame, with the columns of `rtau process`. A frame without a face has a row
        whose `success` is 0. For a list or a folder of videos, a first column `video` has each row's file.
        `rtau.events_of(table)` gives its events.

    Raises:
        InputError: a source or the neutral cannot be read.
        BaselineError: the neutral is covered, or is not at rest.
        ModelError: the file of the model or of the profile cannot be used.
        OutputError: an output cannot be written to.
        SettingError: an argument is unknown or out of range, or the source is live and so has no end.

    Examples:
        >>> table = rtau.process(["ann.mp4", "ben.mp4"], neutral="auto", jobs=2)
        >>> table.groupby("video").AU12_r.mean()
    """
    outputs = list(outputs)
    protect_files(outputs, model, options)
    if not (isinstance(jobs, Integral) and 1 <= jobs <= MAX_JOBS):
        raise SettingError(f"jobs is {jobs!r}, but it must be a whole number from 1 to {MAX_JOBS}")
    settings = with_look_ahead(Settings.of(model, **options).with_profile())
    reader = TableReader(settings, _span_of(start, end), fps, video_track)

    if _is_one_recording(source):
        with _bar(progress, "frame") as show:
            return one_table([reader.read(source, outputs, show)])
    paths = _recordings_in(source)
    if outputs and len(paths) > 1:
        raise SettingError(f"an output takes one recording, but there are {len(paths):,}; save the table instead")
    _open_each(paths, fps, video_track)
    with _bar(progress, "file") as show:
        if min(jobs, len(paths)) > 1:
            parts = read_on_workers(reader, paths, jobs, show)
        else:
            parts = read_in_turn(reader, paths, outputs, show)
    return one_table(parts, videos=[path.as_posix() for path in paths])


def _open_each(paths: list[Path], fps: float | None, video_track: int | None) -> None:
    """Raise the error of the first that cannot be opened, so that a bad last video does not cost the work on the rest.

    Photographs alone are only looked for, as decoding them twice would add a quarter to the time.
    """
    are_photographs = all(is_image(path) and os.path.isfile(path) for path in paths)  # noqa: PTH113 (a long name)
    if not are_photographs:
        for path in paths:
            frames(path, fps=fps, video_track=video_track, warn=False).close()


def _span_of(start: float, end: float | None) -> Span:
    stop = math.inf if end is None else end
    if not (isinstance(start, Real) and isinstance(stop, Real) and 0 <= start < stop):
        raise SettingError(f"start is {start!r} and end is {end!r}, but they must be seconds from 0 up, in that order")
    return Span(float(start), float(stop))


def _is_one_recording(source: PathLike | Iterable[PathLike]) -> TypeGuard[PathLike]:
    """A folder is one if it holds no video. Whatever is neither a path nor a list is left for `frames` to refuse."""
    if not isinstance(source, str | os.PathLike):
        return isinstance(source, bytes) or not isinstance(source, Iterable)
    is_folder = os.path.isdir(source)  # noqa: PTH112 (Path raises on a long URL)
    return not (is_folder and any(map(is_video, visible_files(Path(source)))))


def _recordings_in(source: PathLike | Iterable[PathLike]) -> list[Path]:
    """Each video and image that is named, and for a folder its videos and its images, as `rtau process` finds them."""
    named = [source] if isinstance(source, str | os.PathLike) else list(source)
    for entry in named:
        if not isinstance(entry, str | os.PathLike):
            raise TypeError(f"rtau.process takes paths, not a {type(entry).__name__}; for a picture, use rtau.read")
    if not named:
        raise InputError("the list of recordings is empty; check the folder and the pattern")
    return [found.path for found in discover(named)]


@contextmanager
def _bar(is_wanted: bool | None, unit: str) -> Iterator[Progress]:
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not (is_watched if is_wanted is None else is_wanted):
        yield silent
        return
    from tqdm import tqdm  # its plain text also works in a notebook, where other bars need an extension

    with tqdm(unit=unit, miniters=0, delay=0 if is_wanted else BAR_AFTER_S) as bar:

        def show(stage: str, done: int, total: int | None) -> None:
            bar.total = total and max(total, done)  # a file's header can promise too few frames
            bar.set_postfix_str(stage, refresh=False)
            bar.update(done - bar.n)

        yield show
