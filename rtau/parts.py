"""Which part of the face each reading needs, and which parts a doubt covers."""

import re
from collections.abc import Collection
from functools import lru_cache

Parts = frozenset[str]

NOTHING: Parts = frozenset()
BROWS, EYES, MOUTH, HEAD = (frozenset({part}) for part in ("brows", "eyes", "mouth", "head"))
EVERYTHING = BROWS | EYES | MOUTH | HEAD

# By a column's name: AUs with their sides, gaze, and the blend shapes.
_PATTERNS = {
    BROWS: r"AU0[124](_left|_right)?|brow[A-Z]\w+",
    EYES: r"AU(0[567]|4[1-6])(_left|_right)?|gaze_\w+|eye_contact|eye[A-Z]\w+|cheekSquint\w+",
    MOUTH: r"AU(09|[1-3]\d)(_left|_right)?|(mouth|jaw|nose|cheek|tongue)[A-Z]\w+",
    HEAD: r"pose_[RT][xyz]",
    NOTHING: r"confidence|hidden_(brows|eyes|mouth)",
}


@lru_cache(maxsize=4096)
def parts_of(column: str) -> Parts:
    """What must be seen for a column to be trusted: the whole face, unless its name says less."""
    return next((parts for parts, pattern in _PATTERNS.items() if re.fullmatch(pattern, column)), EVERYTHING)


def doubted_parts(doubt: str | None, hidden: Collection[str] = ()) -> Parts:
    """A face that is only covered is doubted where it is hidden. Any other doubt covers all of it.

    The head's pose goes with any part, since a hand drags the landmarks with it.
    """
    if doubt and not (doubt == "covered" and hidden):
        return EVERYTHING
    return frozenset(hidden) | HEAD if hidden else NOTHING
