"""The bars as text, for a machine without a screen."""

from collections.abc import Sequence
from math import ceil

from rich.console import Console
from rich.text import Text

from rtau.results import MAX_INTENSITY, Face
from rtau.view.overlay import readout
from rtau.view.style import DOUBT, face_colour, label

NAME, VALUE, SHORTEST, LONGEST = 26, 5, 5, 40  # cells; the last two are of a bar
OTHER_LINES = 3


def text_bars(names: Sequence[str], faces: Sequence[Face], status: str, console: Console) -> Text:
    """A line for each output and a column for each face, as far as they fit `console`."""
    plain = console.options.ascii_only
    full, empty = "#." if plain else "█·"
    extra = [Text(", ".join(told))] if faces and (told := readout(faces[0])) else []
    columns = ceil(len(names) / max(console.height - OTHER_LINES, 1))
    rows, room = ceil(len(names) / columns), console.width // columns - NAME
    faces = faces[: max(room // (SHORTEST + VALUE), 1)]
    length = min(max(room // max(len(faces), 1) - VALUE, SHORTEST), LONGEST)

    head = Text(" " * NAME if faces else "No face found")
    for face in faces:
        state = f"doubtful: {face.doubt}" if face.doubt else f"confidence {face.quality:.2f}"
        words = f"face {face.id}, {state}" if length >= 22 else f"{face.id} {face.doubt or ''}"
        head.append(_cell(words, length + VALUE, DOUBT if face.doubt else face_colour(face.id)))
    lines = [Text() for _ in range(rows)]
    for at, name in enumerate(names):
        line = lines[at % rows]
        line.append(_cell(label(name), NAME, "bold" if any(name in face.active for face in faces) else ""))
        for face in faces:
            filled = round(length * face.aus[name] / MAX_INTENSITY)
            line.append(full * filled, f"dim {DOUBT}" if face.doubt else face_colour(face.id))
            line.append(f"{empty * (length - filled)} {face.aus[name]:.1f} ", "dim")
    foot = Text(status.replace(" ·", ",") if plain else status, "dim")
    return Text("\n", no_wrap=True, overflow="crop").join([head, *lines, *extra, foot])


def _cell(words: str, width: int, style: str) -> Text:
    cell = Text(words, style)
    cell.truncate(width - 1, overflow="crop", pad=True)
    return cell.append(" ")
