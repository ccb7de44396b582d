"""Which part of the face each reading needs, and which parts a doubt covers.

A reading can be trusted unless it needs a doubted part. `Face.is_trusted` and `tables.trust.trusted_rows` apply this.
"""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from types import MappingProxyType

Parts = frozenset[str]
GestureParts = Mapping[str, Collection[str]]  # by a taught gesture's name, the parts that moved in its lesson

NOTHING: Parts = frozenset()
BROWS = frozenset({"brows"})
EYES = frozenset({"eyes"})
MOUTH = frozenset({"mouth"})
HEAD = frozenset({"head"})  # its pose and position
EVERYTHING = BROWS | EYES | MOUTH | HEAD
NO_GESTURES: GestureParts = MappingProxyType({})

# The columns that need only one part, or none: AUs with their sides, gaze, and the blend shapes.
_COLUMN_PATTERNS = {
    BROWS: r"AU0[124](_left|_right)?|brow[A-Z]\w+",
    EYES: r"AU(0[567]|4[1-6])(_left|_right)?|gaze_\w+|eye_contact|eye[A-Z]\w+|cheekSquint\w+",
    MOUTH: r"AU(09|[1-3]\d)(_left|_right)?|(mouth|jaw|nose|cheek|tongue)[A-Z]\w+|speaking",
    HEAD: r"pose_[RT][xyz]|box_(x|y|width|height)|pointer_[xy]",
    NOTHING: r"confidence|hidden_(brows|eyes|mouth)",
}


def parts_of(name: str, gesture_parts: GestureParts = NO_GESTURES) -> Parts:
    """What must be seen for an output, such as "AU12", or another channel's column to be trusted."""
    if name in gesture_parts:
        return frozenset(gesture_parts[name])
    return _parts_by_name(name)


@lru_cache(maxsize=4096)
def _parts_by_name(column: str) -> Parts:
    """The whole face, unless the name says less."""
    for parts, pattern in _COLUMN_PATTERNS.items():
        if re.fullmatch(pattern, column):
            return parts
    return EVERYTHING


def doubted_parts(doubt: str | None, hidden: Collection[str] = ()) -> Parts:
    """The parts that cannot be trusted in a face with this `doubt` and these `hidden` parts.

    A face that is only covered is doubted where it is hidden, and its pose is known from whatever part is in view.
    Any other doubt covers all of it.
    """
    is_only_covered = doubt == "covered" and len(hidden) > 0
    if doubt and not is_only_covered:
        return EVERYTHING
    hidden = frozenset(hidden)
    is_all_hidden = hidden == EVERYTHING - HEAD
    return EVERYTHING if is_all_hidden else hidden
