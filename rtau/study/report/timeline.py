"""One face over one trial, as SVG paths: a lane for each output, under a strip that says when it could be read."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rtau.results import Floats
from rtau.study.report.axes import Axis
from rtau.study.trial_table import TrialTable

LEVELS = (0.5, 1.0, 2.0, 3.0, 4.0)  # an intensity takes the shade of the highest that it reaches
MAX_STEPS, MIN_STEPS = 240, 12
CELLS = 1_400_000  # in all the timelines of a page. Each costs at most about nine bytes.


@dataclass(frozen=True)
class Timeline:
    """A path runs along its lane's middle. x counts `steps`, and y counts lanes."""

    face_id: int
    outputs: tuple[str, ...]
    steps: int
    shades: list[str]  # a path for each of LEVELS
    states: dict[str, str]  # paths along y = 0 for "lost", "doubted" and "other", wherever a frame was so
    blind: dict[str, str]  # the same, where no frame of a step was clear
    axis: Axis
    timed: bool
    marker: bool


def timeline(recording: TrialTable, face_id: int, cells: int) -> Timeline:
    """`cells` bounds lanes times steps. A step shows the highest of its frames, so that nothing brief vanishes."""
    frames, place = recording.frame_count, recording.frame_index
    first = np.diff(place, prepend=-1) > 0
    starts = np.maximum.accumulate(recording.time[first]) if recording.has_clock else np.arange(frames) + 0.5
    ends = starts + recording.durations[first]
    steps = min(max(cells // len(recording.outputs), MIN_STEPS), MAX_STEPS, 2 * frames)
    edges = np.linspace(starts[0], ends[-1], steps + 1)[:-1] + 1e-5
    opening = np.searchsorted(starts, edges, "right") - 1
    unrecorded = edges > ends[opening]
    hole = unrecorded & (opening == np.append(opening[1:], -1))  # for the whole step

    def frames_with(rows: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.bincount(place[rows], minlength=frames) > 0

    def steps_with(flags: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.logical_or.reduceat(flags, opening) & ~hole

    rows = recording.clear(face_id)
    clear, tracked = frames_with(rows), frames_with(recording.tracked(face_id))
    anyone = frames_with(recording.found)
    states = {
        "doubted": steps_with(tracked & ~clear),
        "lost": steps_with(~anyone) | unrecorded,
        "other": steps_with(anyone & ~tracked),
    }
    intensities: Floats = np.zeros((frames, len(recording.outputs)))
    intensities[place[rows]] = np.nan_to_num(recording.intensities[rows])
    levels = np.digitize(np.maximum.reduceat(intensities, opening), LEVELS).T * ~hole
    unread = ~steps_with(clear)
    return Timeline(
        face_id,
        tuple(recording.outputs),
        steps,
        [_path(levels == level) for level in range(1, len(LEVELS) + 1)],
        {name: _path(flags[None]) for name, flags in states.items() if flags.any()},
        {name: _path((flags & unread)[None]) for name, flags in states.items() if (flags & unread).any()},
        Axis(float(starts[0]), float(ends[-1]), whole=not recording.has_clock),
        recording.has_clock,
        recording.trial.marked,
    )


def _path(flags: NDArray[np.bool_]) -> str:
    """The runs in (lanes, steps)."""
    lanes, edges = np.nonzero(np.diff(flags, axis=1, prepend=False, append=False))
    runs = zip(edges[::2].tolist(), lanes[::2].tolist(), (edges[1::2] - edges[::2]).tolist(), strict=True)
    return "".join(f"M{start} {lane}h{length}" for start, lane, length in runs)
