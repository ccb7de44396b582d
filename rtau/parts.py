"""Which part of the face each reading needs, and which parts a doubt covers."""

import re
from collections.abc import Collection
from functools import lru_cache

Parts = frozenset[str]

NOTHING: Parts = frozenset()
BROWS = frozenset({"brows"})
EYES = frozenset({"eyes"})
MOUTH = frozenset({"mouth"})
HEAD = frozenset({"head"})  # its pose and position
EVERYTHING = BROWS | EYES | MOUTH | HEAD

# The columns that need only one part, or none: AUs with their sides, gaze, and the blend shapes.
_COLUMN_PATTERNS = {
    BROWS: r"AU0[124](_left|_right)?|brow[A-Z]\w+",
    EYES: r"AU(0[567]|4[1-6])(_left|_right)?|gaze_\w+|eye_contact|eye[A-Z]\w+|cheekSquint\w+",
    MOUTH: r"AU(09|[1-3]\d)(_left|_right)?|(mouth|jaw|nose|cheek|tongue)[A-Z]\w+",
    HEAD: r"pose_[RT][xyz]",
    NOTHING: r"confidence|hidden_(brows|eyes|mouth)",
}


@lru_cache(maxsize=4096)
def parts_of(column: str) -> Parts:
    """What must be seen for a column to be trusted: the whole face, unless its name says less."""
    for parts, pattern in _COLUMN_PATTERNS.items():
        if re.fullmatch(pattern, column):
            return parts
    return EVERYTHING


def doubted_parts(doubt: str | None, hidden: Collection[str] = ()) -> Parts:
    """The parts that cannot be trusted in a face with this `doubt` and these `hidden` parts.

    A face that is only covered is doubted where it is hidden. Any other doubt covers all of it.
    """
    is_only_covered = doubt == "covered" and len(hidden) > 0
    if doubt and not is_only_covered:
        return EVERYTHING
    if hidden:
        return frozenset(hidden) | HEAD  # a hand drags the landmarks with it, and so the head's pose
    return NOTHING
