"""A study in a terminal: each face's means and peaks, in 80 columns for the default model."""

import math
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rtau.results import AUS, PARTS
from rtau.study.study import Study
from rtau.tables.places import describe_places
from rtau.text import plural, printable

FACES_PER_HEADER = 12  # so that a header is always on the screen
_TITLE_WIDTH = 6
_MIN_COLUMN_WIDTH = 3


def summary_lines(study: Study, tables: Container[Path | None]) -> Iterator[str]:
    """Lines on the trials that have these `tables`. Failures and warnings were named as they happened."""
    headings = [_heading(name) for name in study.outputs]
    for number, (title, face) in enumerate(_titled_faces(study, tables)):
        if number % FACES_PER_HEADER == 0:
            yield printable(_row("AU", headings, headings))
        yield printable(f"{title}: {plural(int(face['frames']), 'frame')}, {_shares(face)}")
        for kind in ("mean", "peak"):
            values = [face.get(f"{name}_{kind}", math.nan) for name in study.outputs]
            if not all(map(math.isnan, values)):
                cells = ["-" if math.isnan(value) else f"{value:.1f}" for value in values]
                yield _row(kind, cells, headings)


@dataclass(frozen=True)
class Tally:
    """How many trials a study has, how many of them have notes, and how many are not usable."""

    trials: int
    noted: int
    unusable: int

    @classmethod
    def of(cls, study: Study) -> "Tally":
        trials = study.measured()
        noted = sum(bool(trial.notices) for trial in trials)
        return cls(len(trials), noted, unusable=sum(not trial.usable for trial in trials))


def noted_line(tally: Tally) -> str:
    """The tally as a sentence, or "" if no trial has a note."""
    if not tally.noted:
        return ""
    verb = "needs" if tally.noted == 1 else "need"
    return f"{tally.noted:,} of {plural(tally.trials, 'trial')} {verb} a look ({tally.unusable:,} unusable)"


def percent(share: float) -> str:
    """A share of the frames, 0-1. It is rounded down, so that 100% means every frame."""
    return f"{math.floor(100 * share + 1e-9)}%"


def _titled_faces(study: Study, tables: Container[Path | None]) -> Iterator[tuple[str, Mapping[str, float]]]:
    for measured in study.measured():
        if measured.trial.table not in tables:
            continue
        places = describe_places(measured.sidecar.extra) if measured.sidecar else {}
        for face in measured.faces:
            title = measured.trial.title
            if len(measured.faces) > 1:
                title += f", face {face['face_id']}"
                place = places.get(int(face["face_id"]))
                title += f" ({place})" if place else ""
            yield title, face


def _shares(face: Mapping[str, float]) -> str:
    """Such as "100% tracked, 98% clear (mouth 65%)". A part is named if it was clear less often than the face."""
    text = f"{percent(face['tracked'])} tracked, {percent(face['clear'])} clear"
    by_part = {part: percent(face[f"clear_{part}"]) for part in PARTS}
    exceptions = [f"{part} {share}" for part, share in by_part.items() if share != percent(face["clear"])]
    return f"{text} ({', '.join(exceptions)})" if exceptions else text


def _heading(output: str) -> str:
    name = output.removeprefix("AU") if output in AUS else output
    return name.rjust(_MIN_COLUMN_WIDTH)


def _row(title: str, cells: Sequence[str], headings: Sequence[str]) -> str:
    padded = [cell.rjust(len(heading)) for cell, heading in zip(cells, headings, strict=True)]
    return " ".join([title.rjust(_TITLE_WIDTH), *padded])
