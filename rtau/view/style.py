"""The colours and names that the window, the terminal and the plot share."""

from rtau.results import AU_NAMES, MOUTH_NAMES
from rtau.text import drawable

Colour = tuple[int, int, int]  # blue, green, red

# No face is amber or grey, because those mean doubt.
FACES = ("#22b8cf", "#f06595", "#69c93c", "#9775fa", "#fa5252", "#4c8dff", "#20c997", "#da77f2")
DOUBT = "#f5a623"


def bgr(colour: str) -> Colour:
    red, green, blue = bytes.fromhex(colour[1:])
    return blue, green, red


PAPER, WELL, RULE = bgr("#12151b"), bgr("#1e232c"), bgr("#39414f")
INK, FAINT, AMBER = bgr("#eef1f5"), bgr("#98a2b3"), bgr(DOUBT)


def face_colour(face_id: int) -> str:
    return FACES[face_id % len(FACES)]


def mix(colour: Colour, ground: Colour, share: float) -> Colour:
    """`share` of `colour` over `ground`."""
    blue, green, red = (round(share * top + (1 - share) * under) for top, under in zip(colour, ground, strict=True))
    return blue, green, red


def label(name: str) -> str:
    """An AU with its movement, or a gesture's name."""
    movement = AU_NAMES.get(name) or MOUTH_NAMES.get(name)
    return f"{name} {movement}" if movement else drawable(name)
