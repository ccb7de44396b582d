"""Which parts of one face can be read now, and which have been out of sight for too long to wait for."""

import math

from rtau.parts import EVERYTHING, NOTHING, Parts

BRIEF_S = 0.3  # an event outlasts a doubt of this length
SETTLE_S = 0.15  # after a longer one, the smoother still holds some of what was doubted


class Visibility:
    def __init__(self) -> None:
        self.unseen = NOTHING  # their readings count for nothing in this frame
        self.lost = NOTHING  # those of `unseen` whose events are over
        self.was_unseen = EVERYTHING  # in the frame before
        self._doubts: dict[str, tuple[float, float]] = {}  # when each unseen part was first and last doubted
        self._begun = False

    def update(self, time: float, doubted: Parts) -> None:
        if self._begun:
            self.was_unseen = self.unseen
        elif doubted:  # it may have been doubted for any time before
            self._doubts = dict.fromkeys(doubted, (-math.inf, time))
        self._begun, doubts = True, self._doubts
        if not (doubted or doubts):
            return
        for part in doubted:
            doubts[part] = doubts.get(part, (time,))[0], time
        for part, (first, last) in list(doubts.items()):
            if part not in doubted and (last - first < BRIEF_S or time - last > SETTLE_S):
                del doubts[part]
        self.unseen = frozenset(doubts)
        self.lost = frozenset(part for part, (first, last) in doubts.items() if last - first >= BRIEF_S)
