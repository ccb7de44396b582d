"""The channel `speech`: whether a person is talking, from their lips."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

from rtau.estimator.people import Person
from rtau.estimator.settings import Settings
from rtau.estimator.stage import Reading, Stage
from rtau.face.speech import LEAD_S, SpeechDetector, mouth_lengths
from rtau.parts import MOUTH
from rtau.results import Face


@dataclass
class _Talker:
    """One person's detector, and what it said of the frames that are yet to be reported."""

    detector: SpeechDetector = field(default_factory=SpeechDetector)
    waiting: deque[tuple[float, float | None]] = field(default_factory=deque)  # seconds, and the chance of speech


class SpeechStage(Stage):
    """Reports `Face.speaking` while the mouth is seen.

    The detector needs a few syllables. So where results lag, as a file's do, a frame takes a later frame's answer.
    """

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._talkers: WeakKeyDictionary[Person, _Talker] = WeakKeyDictionary()

    def measure(self, reading: Reading) -> Sequence[float]:
        if reading.person not in self._talkers:
            self._talkers[reading.person] = _Talker()
        talker = self._talkers[reading.person]
        observation = reading.scored.observation
        if observation.is_cut:
            talker.detector = SpeechDetector()
        if MOUTH.isdisjoint(reading.scored.doubted):
            talker.detector.update(observation.time, mouth_lengths(reading.scored.features))
        talker.waiting.append((observation.time, talker.detector.chance))
        return ()

    def report(self, reading: Reading, smoothed: list[float], face: Face) -> Face:
        waiting = self._talkers[reading.person].waiting
        time, chance = waiting.popleft()
        for later_time, later_chance in waiting:
            if later_time > time + LEAD_S:
                break
            if later_chance is not None:
                chance = later_chance
        return replace(face, speaking=chance) if MOUTH.isdisjoint(face.doubted) else face
