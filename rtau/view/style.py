"""The colours and names that the window, the terminal and the plot share."""

from rtau.results import AU_NAMES, MOUTH_NAMES, Face
from rtau.text import drawable

Colour = tuple[int, int, int]  # blue, green, red


def bgr(colour: str) -> Colour:
    """A colour written as "#rrggbb", in the form that OpenCV takes."""
    red, green, blue = bytes.fromhex(colour[1:])
    return blue, green, red


# No face is amber or grey, because those mean doubt.
FACE_COLOURS = ("#22b8cf", "#f06595", "#69c93c", "#9775fa", "#fa5252", "#4c8dff", "#20c997", "#da77f2")
DOUBT_COLOUR = "#f5a623"

PAPER = bgr("#12151b")  # the background
WELL = bgr("#1e232c")  # the background of a bar or a lane
RULE = bgr("#39414f")  # scale marks
INK = bgr("#eef1f5")  # text
FAINT = bgr("#98a2b3")  # lesser text
AMBER = bgr(DOUBT_COLOUR)


def face_colour(face_id: int) -> str:
    """The colour, as "#rrggbb", in which a face is drawn everywhere."""
    return FACE_COLOURS[face_id % len(FACE_COLOURS)]


def face_name(face: Face) -> str:
    """What a face is called in a picture."""
    return drawable(face.title)


def mix(colour: Colour, background: Colour, opacity: float) -> Colour:
    """`colour` laid over `background`, with an opacity of 0-1."""
    channels = zip(colour, background, strict=True)
    blue, green, red = (round(opacity * over + (1 - opacity) * under) for over, under in channels)
    return blue, green, red


def label(name: str) -> str:
    """What an output is called in a picture: an AU with its movement, or a gesture's name."""
    movement = AU_NAMES.get(name) or MOUTH_NAMES.get(name)
    return f"{name} {movement}" if movement else drawable(name)
