"""A study in a terminal: each face's means and peaks, in 80 columns for the default model."""

import math
from collections.abc import Container, Iterator
from pathlib import Path

from rtau.results import AUS
from rtau.study.study import Study
from rtau.text import printable

HEADER_EVERY = 12  # printed entries


def summary_lines(study: Study, tables: Container[Path | None]) -> Iterator[str]:
    """The trials that have these `tables`. Failures and warnings were named as they happened."""
    heads = [name.removeprefix("AU").rjust(3) if name in AUS else name.rjust(3) for name in study.outputs]
    entries = [(each, face) for each in study.measured() if each.trial.table in tables for face in each.faces]
    for number, (each, face) in enumerate(entries):
        if number % HEADER_EVERY == 0:
            yield printable(" ".join(["AU".rjust(6), *heads]))
        title = each.trial.title + (f", face {face['face_id']}" if len(each.faces) > 1 else "")
        shares = f"{_percent(face['tracked'])} tracked, {_percent(face['clear'])} clear"
        yield printable(f"{title}: {plural(int(face['frames']), 'frame')}, {shares}")
        for kind in ("mean", "peak"):
            values = [face.get(f"{name}_{kind}", math.nan) for name in study.outputs]
            if not all(map(math.isnan, values)):
                cells = ("-" if math.isnan(value) else f"{value:.1f}" for value in values)
                yield " ".join([kind.rjust(6), *map(str.rjust, cells, map(len, heads))])


def noted_line(study: Study) -> str:
    """How many trials need a look, or nothing if none does."""
    first = study.trials.drop_duplicates("trial")
    noted = int((first["notes"] != "").sum())
    return f"{noted:,} of {plural(len(first), 'trial')} {'needs' if noted == 1 else 'need'} a look" if noted else ""


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _percent(share: float) -> str:
    """Rounded down, so that 100% means every frame."""
    return f"{math.floor(100 * share + 1e-9)}%"
