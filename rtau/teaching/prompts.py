"""A lesson from someone who follows prompts in front of a camera."""

from typing import NamedTuple

from rtau.errors import InputError
from rtau.results import Result
from rtau.spans import Span
from rtau.teaching.lesson import MIN_KEYS, Footage, Lesson, make_lesson
from rtau.tracking.observer import ObservedFrame

REPETITIONS = 3
STEP_S = 2.5  # for each rest and each peak
KEY_SHARE, HOLD_SHARE = 0.8, 0.16  # of a step: its key comes late, so that there is time to read and to react
OTHER_STEPS = 3
PATIENCE_S = 20.0  # for a face to appear


class Prompt(NamedTuple):
    kind: str  # "wait", "rest", "peak" or "other"
    text: str


class Coach:
    """Runs on the frames' clock, from the first face. Show `prompt`, and give it each frame until it is `done`."""

    def __init__(self, name: str, footage: Footage) -> None:
        rest = Prompt("rest", "Relax your face")
        self._steps = [rest]
        for count in range(1, REPETITIONS + 1):
            self._steps += [Prompt("peak", f"Show {name} fully, and hold it ({count} of {REPETITIONS})"), rest]
        other = Prompt("other", f"Now anything but {name}: turn your head, blink, talk, make other faces")
        self._steps += [other] * OTHER_STEPS
        self._footage = footage
        self._opened: float | None = None
        self._began: float | None = None
        self._now = 0.0

    @property
    def share(self) -> float:
        """How much of the lesson has passed, 0-1."""
        return 0.0 if self._began is None else min((self._now - self._began) / (STEP_S * len(self._steps)), 1.0)

    @property
    def done(self) -> bool:
        return self.share == 1

    @property
    def prompt(self) -> Prompt:
        if self._began is None:
            return Prompt("wait", "Look at the camera")
        return self._steps[min(int(self.share * len(self._steps)), len(self._steps) - 1)]

    def see(self, observed: ObservedFrame, result: Result) -> None:
        self._now = max(self._now, result.time)
        self._opened = result.time if self._opened is None else self._opened
        if self._began is None and result.faces:
            self._began = result.time
        if self._began is not None:
            if self._footage.due(result.time):
                self._footage.add(observed, result)
        elif result.time - self._opened > PATIENCE_S:
            raise InputError(f"no face was seen for {PATIENCE_S:g} s; face the camera in good light, and try again")

    def lesson(self) -> Lesson:
        """A step in which no face was seen is left out."""
        began, shots, hold = self._began or 0.0, self._footage.shots, HOLD_SHARE * STEP_S
        keys: dict[str, list[float]] = {"rest": [], "peak": []}
        for place, (kind, _) in enumerate(self._steps):
            time = began + (place + KEY_SHARE) * STEP_S
            if kind in keys and any(time - hold <= at <= time + hold and face is not None for at, face, _ in shots):
                keys[kind].append(time)
        for kind, times in keys.items():
            if len(times) < MIN_KEYS:
                raise InputError(
                    f"a face was seen during only {len(times)} of the {kind} prompts, and teaching takes {MIN_KEYS}; "
                    "stay in view, and try again"
                )
        end = began + len(self._steps) * STEP_S
        return make_lesson(shots, keys["rest"], keys["peak"], hold, [Span(end - OTHER_STEPS * STEP_S, end)])
