"""Which parts of one face can be read now, and which have been out of sight for too long to wait for."""

import math
from dataclasses import dataclass

from rtau.parts import EVERYTHING, NOTHING, Parts

BRIEF_DOUBT_S = 0.3  # an event outlasts a doubt of this length
SETTLE_S = 0.15  # after a longer one, the smoother still holds some of what was doubted


@dataclass(slots=True)
class _DoubtedSpell:
    """The seconds at which one part was first and last doubted."""

    first: float
    last: float

    @property
    def is_brief(self) -> bool:
        return self.last - self.first < BRIEF_DOUBT_S


class Visibility:
    """What can be seen of one face, updated once a frame.

    Attributes:
        unseen: the parts whose readings count for nothing in this frame.
        lost: those of `unseen` whose events are over, because the doubt is no longer brief.
        was_unseen: `unseen` of the frame before. On the first frame it is the whole face.
    """

    def __init__(self) -> None:
        self.unseen = NOTHING
        self.lost = NOTHING
        self.was_unseen = EVERYTHING
        self._spells: dict[str, _DoubtedSpell] = {}  # by unseen part
        self._is_first_frame = True

    def update(self, time: float, doubted: Parts) -> None:
        """Take the parts that are doubted in the frame at `time`, in seconds."""
        if self._is_first_frame:
            self._is_first_frame = False
            first = -math.inf  # a part may have been doubted for any time before the face appeared
        else:
            self.was_unseen = self.unseen
            first = time
        if not doubted and not self._spells:
            return
        for part in doubted:
            spell = self._spells.setdefault(part, _DoubtedSpell(first, time))
            spell.last = time
        for part in self._spells.keys() - doubted:
            spell = self._spells[part]
            has_settled = time - spell.last > SETTLE_S
            if spell.is_brief or has_settled:
                del self._spells[part]
        self.unseen = frozenset(self._spells)
        self.lost = frozenset(part for part, spell in self._spells.items() if not spell.is_brief)
