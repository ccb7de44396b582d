"""Which part of the face each reading needs, and which parts a doubt covers."""

from collections.abc import Collection
from functools import lru_cache

Parts = frozenset[str]

NOTHING: Parts = frozenset()
BROWS, EYES, MOUTH, HEAD = (frozenset({part}) for part in ("brows", "eyes", "mouth", "head"))
EVERYTHING = BROWS | EYES | MOUTH | HEAD

# By the start of a column's name. The blend shapes' names start with their part.
_PREFIXES: dict[Parts, tuple[str, ...]] = {
    BROWS: ("AU01", "AU02", "AU04", "brow"),
    EYES: ("AU05", "AU06", "AU07", "AU43", "AU45", "AU46", "gaze", "eye", "cheekSquint"),
    MOUTH: (*(f"AU{number:02}" for number in range(9, 40)), "mouth", "jaw", "nose", "cheekPuff", "tongue"),
    HEAD: ("pose_",),
}


@lru_cache(maxsize=4096)
def parts_of(column: str) -> Parts:
    """What must be seen for a column to be trusted: the whole face, unless its name says less."""
    if column == "confidence" or column.startswith("hidden_"):
        return NOTHING
    return next((parts for parts, prefixes in _PREFIXES.items() if column.startswith(prefixes)), EVERYTHING)


def doubted_parts(doubt: str | None, hidden: Collection[str] = ()) -> Parts:
    """A face that is only covered is doubted where it is hidden. Any other doubt covers all of it.

    The head's pose can be read with one part hidden, but not with two.
    """
    if doubt and not (doubt == "covered" and hidden):
        return EVERYTHING
    return frozenset(hidden) | HEAD if len(hidden) > 1 else frozenset(hidden)
