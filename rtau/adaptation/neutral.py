"""The four kinds of neutral: what a user may give as a person's resting face.

    Profile        the resting face itself, already measured
    NeutralSource  something that shows nothing else: a photograph, a video, or a profile's file
    NeutralSpan    seconds of a video
    NeutralAuto    the calmest stretch of a video

Nothing here opens a file. `profiles.measure_neutral` does.
"""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from rtau.crops import Crop
from rtau.errors import SettingError
from rtau.files import PathLike
from rtau.model.profile import Profile
from rtau.results import Image
from rtau.spans import Span, parse_span

AUTO = "auto"


@dataclass(frozen=True)
class NeutralSource:
    """A photograph as an array or a file, a video that is at rest throughout, or a profile's file."""

    source: PathLike | Image

    def __str__(self) -> str:
        return "the neutral image" if isinstance(self.source, np.ndarray) else str(self.source)

    @property
    def path(self) -> Path | None:
        return None if isinstance(self.source, np.ndarray) else Path(self.source)

    def with_path(self, path: PathLike) -> Self:
        return replace(self, source=path)

    def key(self) -> dict[str, Any]:
        """All that decides the profile apart from the file, as JSON values."""
        return {"kind": "source"}


@dataclass(frozen=True)
class NeutralSpan:
    """The seconds of a video in which everyone rests.

    Attributes:
        path: the video. None is the one that is being read.
        optional: nobody chose these seconds, so the video goes uncalibrated if they cannot be used.
        crop: where in that video the person is, if a manifest says so.
    """

    span: Span
    path: Path | None = None
    optional: bool = False
    crop: Crop | None = None

    def __str__(self) -> str:
        return str(self.span)

    def with_path(self, path: Any) -> Self:
        return replace(self, path=path)

    def key(self) -> dict[str, Any]:
        """All that decides the profiles apart from the file, as JSON values."""
        start, end = self.span.start, self.span.end
        return {"kind": "span", "start": start, "end": end, "optional": self.optional, "crop": str(self.crop)}


@dataclass(frozen=True)
class NeutralAuto:
    """Each person's calmest stretch in a video.

    Attributes:
        path: the video. None is the one that is being read.
        seen_at_s: the neutral is for whoever is seen at this second. None is the start of what is being read.
        chosen: the stretches that were taken, once the video has been searched.
        crop: as for `NeutralSpan`.
    """

    path: Path | None = None
    seen_at_s: float | None = None
    chosen: tuple[Span, ...] = ()
    crop: Crop | None = None

    def __str__(self) -> str:
        if not self.chosen:
            return AUTO
        return f"{AUTO} {', '.join(map(str, self.chosen))}"

    def with_path(self, path: Any) -> Self:
        return replace(self, path=path)

    def key(self) -> dict[str, Any]:
        """All that decides the profiles apart from the file, as JSON values."""
        return {"kind": "auto", "seen_at_s": self.seen_at_s, "crop": str(self.crop)}


UnmeasuredNeutral = NeutralSource | NeutralSpan | NeutralAuto
Neutral = Profile | UnmeasuredNeutral


def parse_neutral(value: object) -> Neutral | None:
    """The neutral that a user's value stands for. One that was parsed before comes back as it is.

    Raises:
        SettingError: it is none of the four kinds, or a range of seconds that runs backwards.
    """
    if value is None or isinstance(value, Neutral):
        return value
    seconds = parse_seconds(value)
    if seconds is not None:
        return seconds
    if isinstance(value, str | os.PathLike | np.ndarray):
        return NeutralSource(value)
    raise SettingError(f"neutral is {value!r}; give a profile, a photograph, seconds such as 0-2.5, or auto")


def parse_seconds(value: object, path: Path | None = None) -> NeutralSpan | NeutralAuto | None:
    """The part of the video at `path` that "0-2.5", (0, 2.5) or "auto" stands for. Anything else gives None.

    Raises:
        SettingError: it looks like a range of seconds, but is empty or runs backwards.
    """
    if isinstance(value, str) and value.strip().lower() == AUTO:
        return NeutralAuto(path)
    span = parse_span(value)
    return None if span is None else NeutralSpan(span, path)


def describe_neutral(neutral: Neutral | None) -> str | None:
    """What a sidecar records as `settings.neutral`, such as "0-2.5", "auto 3.2-3.7" or "profile 5f1c..."."""
    if isinstance(neutral, Profile):
        return f"profile {neutral.hash}"
    return None if neutral is None else str(neutral)
