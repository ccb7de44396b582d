"""The trigger to recommend for a gesture: the quickest of those that its counter-examples fire least."""

import itertools
import re
import shlex
from dataclasses import dataclass

import numpy as np

from rtau.estimator.settings import SMOOTH_MS
from rtau.estimator.smoother import RESTART_S, Smoother
from rtau.events.columns import column_text, columns_of
from rtau.events.tracker import EventTracker
from rtau.events.trigger_state import TriggerState
from rtau.events.triggers import Condition, Trigger
from rtau.limits import MAX_NAME_LENGTH
from rtau.results import Floats

LEVELS = (2.5, 3.0, 2.0, 3.5, 4.0)  # intensities, in order of preference
HOLDS_MS = (300, 500, 800)
MAX_SHARE_OF_PEAK = 0.8  # the level may be this share of what a repetition reads when it is left out
LEVEL_MARGIN = 0.5  # between equals, the one that would also do best at a level this much lower

_UnbrokenScores = list[tuple[float, float]]  # the seconds and smoothed scores of frames without a gap between them


@dataclass(frozen=True)
class RecommendedTrigger:
    """A trigger for a gesture, and how it did on the counter-examples. The model's card holds these fields."""

    text: str
    false_fires: int
    seconds: float  # of counter-examples with a clear face

    def __str__(self) -> str:
        is_plain = re.fullmatch(r"[\w :>.]+", self.text)  # double quotes then suit every shell
        quoted = f'"{self.text}"' if is_plain else shlex.quote(self.text)
        recommendation = f"Recommended: --trigger {quoted}"
        if self.seconds < 1:
            return f"{recommendation}\nIts false fires a minute are not known without counter-examples."
        per_minute = 60 * self.false_fires / self.seconds
        return (
            f"{recommendation}\n{per_minute:.1f} false fires a minute: "
            f"{self.false_fires} in {self.seconds:.0f} s of counter-examples, each part read while it was left out."
        )


def recommend_trigger(
    name: str, taken: tuple[str, ...], peak: float, times: Floats, scores: Floats
) -> RecommendedTrigger:
    """Choose a trigger for a gesture.

    Args:
        name: the gesture's name.
        taken: the names that the trigger cannot have.
        peak: the intensity that a repetition of the gesture reads when it is left out.
        times: (n,) increasing seconds of the counter-examples' clear frames.
        scores: (n,) the gesture's intensity in those frames.
    """
    stretches = _smoothed_stretches(times, scores)
    highest_level = max(MAX_SHARE_OF_PEAK * peak, min(LEVELS))
    levels = [level for level in LEVELS if level <= highest_level]
    lower_levels = [level - LEVEL_MARGIN for level in levels]
    fires = {}
    for level in {*levels, *lower_levels}:
        for hold_ms in HOLDS_MS:
            fires[level, hold_ms] = _count_fires(stretches, level, hold_ms)

    def cost(candidate: tuple[float, int]) -> tuple[int, int, int]:
        level, hold_ms = candidate
        return fires[level, hold_ms], hold_ms, fires[level - LEVEL_MARGIN, hold_ms]

    level, hold_ms = min(itertools.product(levels, HOLDS_MS), key=cost)
    text = f"{_trigger_name(name, taken)}: {column_text(name)} > {level:g} for {hold_ms}ms"
    steps = np.diff(times)
    seconds = float(steps[steps <= RESTART_S].sum())
    return RecommendedTrigger(text, fires[level, hold_ms], round(seconds, 2))


def _smoothed_stretches(times: Floats, scores: Floats) -> list[_UnbrokenScores]:
    """The scores as a live run would smooth them, split where a face would count as new."""
    smoother = Smoother(np.array([SMOOTH_MS / 1000]))
    stretches: list[_UnbrokenScores] = []
    previous_time = -np.inf
    for time, score in zip(times.tolist(), scores, strict=True):
        if time - previous_time > RESTART_S:
            stretches.append([])
        smoother.push(time, np.array([score], np.float64))
        stretches[-1].append((time, float(smoother.pop()[0])))
        previous_time = time
    return stretches


def _count_fires(stretches: list[_UnbrokenScores], level: float, hold_ms: int) -> int:
    """How often a trigger fires. A counter-example that is past the level from its first frame counts too."""
    column = columns_of(("gesture",))["gesture"]
    trigger = Trigger("", (Condition.of(column, 1, level),), hold=hold_ms / 1000, is_state=True)
    tracker = EventTracker()
    for stretch in stretches:
        state = TriggerState(trigger, face_id=0, tracker=tracker)
        for time, score in stretch:
            state.observe(time, [score])
    onsets = [episode for episode in tracker.take_updates() if episode.offset is None]
    return len(onsets)


def _trigger_name(gesture: str, taken: tuple[str, ...]) -> str:
    """`big_smile_on` for the gesture "big smile"."""
    word = re.sub(r"\W+", "_", gesture).strip("_")
    name = word[: MAX_NAME_LENGTH // 2] + "_on"
    folded_taken = {other.casefold() for other in taken}
    while name.casefold() in folded_taken:
        name += "_"
    return name
