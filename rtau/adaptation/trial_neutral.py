"""Where the neutral of one trial of a study is."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rtau.spans import Span


class TrialNeutral(NamedTuple):
    """Where a person's resting face is: a profile, a photograph or a video, or `span` of a video."""

    path: Path
    span: Span | str | None = None  # "auto" stands for the video's calmest stretch
    optional: bool = False  # nobody chose it, so a trial goes uncalibrated if it cannot be used
    since: float = 0.0  # "auto" is for whoever is seen at this second

    def describe(self, chosen: Sequence[Span] = ()) -> str:
        """`chosen` is what "auto" took."""
        if self.span is None:
            return self.path.name
        when = self.span if isinstance(self.span, Span) else f"{self.span} {', '.join(map(str, chosen))}"
        return f"{when} s of {self.path.name}"
