"""The trigger to recommend for a gesture: the quickest of those that its counter-examples fire least."""

import re
import shlex
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from rtau.estimator.settings import SMOOTH_MS
from rtau.estimator.smoother import RESTART_S, Smoother
from rtau.events.trigger_state import TriggerState
from rtau.events.triggers import Condition, Trigger, column_text, columns_of
from rtau.events.visibility import Visibility
from rtau.limits import MAX_NAME_LENGTH
from rtau.results import Floats

LEVELS = (2.5, 3.0, 2.0, 3.5, 4.0)  # in order of preference
HOLDS_MS = (300, 500, 800)
REACH = 0.8  # the level may be this share of what a repetition reads when it is left out
MARGIN = 0.5  # between equals, the one that would also do best at a level this much lower


@dataclass(frozen=True)
class Advice:
    """The card holds these."""

    text: str
    false_fires: int
    seconds: float  # of counter-examples with a clear face

    def __str__(self) -> str:
        quoted = f'"{self.text}"' if re.fullmatch(r"[\w :>.]+", self.text) else shlex.quote(self.text)
        if self.seconds < 1:
            return f"Recommended: --trigger {quoted}\nIts false fires a minute are not known without counter-examples."
        return (
            f"Recommended: --trigger {quoted}\n{60 * self.false_fires / self.seconds:.1f} false fires a minute: "
            f"{self.false_fires} in {self.seconds:.0f} s of counter-examples, each part read while it was left out."
        )


def advise(name: str, taken: tuple[str, ...], peak: float, times: Floats, scores: Floats) -> Advice:
    """`scores` are the gesture's readings of the counter-examples' clear frames, whose `times` increase."""
    smoother, smoothed = Smoother(np.array([SMOOTH_MS / 1000])), []
    for time, score in zip(times.tolist(), scores, strict=True):
        smoother.push(time, np.array([score], np.float64))
        smoothed.append((time, float(smoother.pop()[0])))
    levels = [level for level in LEVELS if level <= max(REACH * peak, min(LEVELS))]
    tried = {*levels, *(level - MARGIN for level in levels)}
    fires = {(level, hold): _count_fires(smoothed, level, hold) for level in tried for hold in HOLDS_MS}
    level, hold = min(
        ((level, hold) for hold in HOLDS_MS for level in levels),
        key=lambda rule: (fires[rule], rule[1], fires[rule[0] - MARGIN, rule[1]]),
    )
    label = re.sub(r"\W+", "_", name).strip("_")[: MAX_NAME_LENGTH // 2] + "_on"
    while label.casefold() in {each.casefold() for each in taken}:
        label += "_"
    steps = np.diff(times)
    text = f"{label}: {column_text(name)} > {level:g} for {hold}ms"
    return Advice(text, fires[level, hold], round(float(steps[steps <= RESTART_S].sum()), 2))


def _count_fires(readings: list[tuple[float, float]], level: float, hold_ms: int) -> int:
    """A counter-example that is past the level from its first frame counts too."""
    trigger = Trigger("", (Condition.of(columns_of(("gesture",))["gesture"], 1, level),), hold_ms / 1000)
    sight, count, before = Visibility(), 0, -np.inf
    for time, reading in readings:
        if time - before > RESTART_S:
            switch = TriggerState(trigger, 0, at_once=True)
        events = switch.follow(time, SimpleNamespace(aus={"gesture": reading}), sight)  # type: ignore[arg-type]
        count, before = count + sum(event.kind == "onset" for event in events), time
    return count
