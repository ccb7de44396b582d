"""The bars as text, for a machine without a screen. Widths are in the terminal's cells."""

from collections.abc import Sequence
from math import ceil

from rich.console import Console
from rich.text import Text

from rtau.results import MAX_INTENSITY, Face
from rtau.view.overlay import readout
from rtau.view.style import DOUBT_COLOUR, face_colour, face_name, label

NAME_CELLS = 26
VALUE_CELLS = 5
MIN_BAR_CELLS = 5
MAX_BAR_CELLS = 40
FULL_HEADING_CELLS = 22  # over a shorter bar, a face's heading is only its number and its doubt
OTHER_LINES = 3  # the heading, the readout and the status


def text_bars(names: Sequence[str], faces: Sequence[Face], status: str, console: Console) -> Text:
    """A line for each output and a column for each face, as far as they fit `console`."""
    is_ascii = console.options.ascii_only
    columns = ceil(len(names) / max(console.height - OTHER_LINES, 1))
    rows = ceil(len(names) / columns)
    cells_for_faces = console.width // columns - NAME_CELLS
    most_faces = max(cells_for_faces // (MIN_BAR_CELLS + VALUE_CELLS), 1)
    faces = faces[:most_faces]
    cells_per_face = cells_for_faces // max(len(faces), 1)
    bar_cells = min(max(cells_per_face - VALUE_CELLS, MIN_BAR_CELLS), MAX_BAR_CELLS)

    output_lines = [Text() for _ in range(rows)]
    for position, name in enumerate(names):
        output_lines[position % rows].append(_output_row(name, faces, bar_cells, is_ascii))
    lines = [_heading(faces, bar_cells), *output_lines]
    channels = readout(faces[0]) if faces else []
    if channels:
        lines.append(Text(", ".join(channels)))
    lines.append(Text(status.replace(" ·", ",") if is_ascii else status, "dim"))
    return Text("\n", no_wrap=True, overflow="crop").join(lines)


def _heading(faces: Sequence[Face], bar_cells: int) -> Text:
    """The line that names each face over its bars."""
    if not faces:
        return Text("No face found")
    heading = Text(" " * NAME_CELLS)
    for face in faces:
        if bar_cells < FULL_HEADING_CELLS:
            title = f"{face.person or face.id} {face.doubt or ''}"
        elif face.doubt:
            title = f"{face_name(face)}, doubtful: {face.doubt}"
        else:
            title = f"{face_name(face)}, confidence {face.quality:.2f}"
        heading.append(
            _fixed_width(title, bar_cells + VALUE_CELLS, DOUBT_COLOUR if face.doubt else face_colour(face.id))
        )
    return heading


def _output_row(name: str, faces: Sequence[Face], bar_cells: int, is_ascii: bool) -> Text:
    """An output's name, and each face's bar and value."""
    full_mark, empty_mark = "#." if is_ascii else "█·"
    is_active = any(name in face.active and face.is_trusted(name) for face in faces)
    row = Text()
    row.append(_fixed_width(label(name), NAME_CELLS, "bold" if is_active else ""))
    for face in faces:
        intensity = face.aus[name]
        full_cells = round(bar_cells * intensity / MAX_INTENSITY)
        row.append(full_mark * full_cells, face_colour(face.id) if face.is_trusted(name) else f"dim {DOUBT_COLOUR}")
        row.append(f"{empty_mark * (bar_cells - full_cells)} {intensity:.1f} ", "dim")
    return row


def _fixed_width(text: str, cells: int, style: str) -> Text:
    """`text` cut or padded to this width, of which the last cell is a space."""
    fitted = Text(text, style)
    fitted.truncate(cells - 1, overflow="crop", pad=True)
    return fitted.append(" ")
