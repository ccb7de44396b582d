"""A name of its own for each table of a folder."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import PurePosixPath

from rtau.batch.rows import TrialRequest
from rtau.spans import WHOLE
from rtau.tables.derived_files import EVENTS

PART_BYTES = 48  # of a subject, a condition, a folder or a video in a name; file systems allow 255 in all
_DEVICES = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")  # no file has such a name on Windows


def trial_names(trials: Sequence[TrialRequest]) -> list[str]:
    """`P01_joke_talk_1.5-3`. It follows from the trial alone, so that rows can be added and moved."""
    videos: dict[str, set[str]] = defaultdict(set)
    names = [_trial_name(trial, "") for trial in trials]
    for name, trial in zip(names, trials, strict=True):
        videos[_blind(name)].add(trial.video)
    return apart(
        _trial_name(trial, PurePosixPath(trial.video).parent.name) if len(videos[_blind(name)]) > 1 else name
        for name, trial in zip(names, trials, strict=True)
    )


def _trial_name(trial: TrialRequest, folder: str) -> str:
    parts = dict.fromkeys(map(_plain, (trial.subject, trial.condition, folder, PurePosixPath(trial.video).stem)))
    name = "_".join(filter(None, parts)) or "trial"
    if trial.marker is not None:
        return f"{name}_{trial.marker:.10g}"
    if trial.span != WHOLE:
        return f"{name}_{trial.span}" if trial.span.end < math.inf else f"{name}_{trial.span.start:.10g}-end"
    return f"trial_{name}" if _DEVICES.fullmatch(name) else name


def _plain(text: str) -> str:
    """Letters, digits, and hyphens for all else, which is safe on every system and in a shell."""
    kept = "".join(char if char == "_" or unicodedata.category(char)[0] in "LMN" else "-" for char in text)
    return re.sub("-+", "-", kept).encode()[:PART_BYTES].decode(errors="ignore").strip("-")


def apart(wishes: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """The names, with a number where a table would take the name of another, or of another's events."""
    wishes, events = list(wishes), EVENTS.removesuffix(".csv")
    wanted = set(map(_blind, wishes))
    taken = {*reserved, *(name + events for name in wanted)}
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(2))
    names = []
    for name in wishes:
        if _blind(name) in taken:
            longer = (f"{name}-{number}" for number in numbers[_blind(name)])
            name = next(choice for choice in longer if _blind(choice) not in taken and _blind(choice) not in wanted)
        taken |= {_blind(name), _blind(name) + events}
        names.append(name)
    return names


def _blind(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
