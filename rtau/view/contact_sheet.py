"""The frames behind a table's numbers, as one picture."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from rtau.errors import InputError, SettingError
from rtau.files import PathLike
from rtau.files.atomic import refuse_overwrite
from rtau.files.output_lock import OutputLock
from rtau.results import Box, Image
from rtau.tables.source_frames import TableSource
from rtau.tables.trust import trusted_rows
from rtau.tracking.single_frame import FrameInspector
from rtau.view.face_picture import face_picture
from rtau.view.plot import plot_style, save_figure
from rtau.view.plot_columns import labelled_columns, shortened

MIN_GAP_S = 1.0  # between two frames of one face, so that one long expression does not fill the sheet
TILE_PX = 256
TILE_INCHES = 2.0
MAX_COLUMNS = 6
BOX_COLUMNS = ["box_x", "box_y", "box_width", "box_height"]


@dataclass(frozen=True)
class SheetRequest:
    """Which frames to draw."""

    output: str  # as the user typed it
    count: int
    is_random: bool = False  # or else the highest


def save_contact_sheet(
    table: pd.DataFrame,
    name: PathLike,
    source: TableSource,
    request: SheetRequest,
    path: PathLike,
    *,
    overwrite: bool = False,
) -> None:
    """Draw the frames of `table`, which `read_table` gave from the file `name`, into the picture `path`."""
    refuse_overwrite([path], [source.path])
    labels = labelled_columns(list(table.columns), name, [request.output])
    if len(labels) != 1 or not request.output.strip(" ,"):
        raise SettingError(f"--top takes one output or column, such as AU04, and not {request.output!r:.60}")
    [(column, label)] = labels.items()
    rows = _choose_rows(table, column, request)
    if rows.empty:
        raise InputError(f"{name} has no frame in which {label} was read clearly")

    has_several_faces = table["face_id"].nunique() > 1
    captions = [_caption(row, column, has_several_faces) for _, row in rows.iterrows()]
    order = "at random" if request.is_random else "at its highest"
    title = f"{shortened(Path(name).name)}: {label} {order}"
    with FrameInspector() as inspector:
        tiles = [_tile(source, row, inspector, has_several_faces) for _, row in rows.iterrows()]
    with plot_style("".join([title, *captions])), OutputLock(path, name, overwrite=overwrite) as lock:
        save_figure(_draw(tiles, captions, title), lock)


def _choose_rows(table: pd.DataFrame, column: str, request: SheetRequest) -> pd.DataFrame:
    """Among the rows that can be trusted. Random ones come in the table's order, and the highest by their value."""
    is_trusted = trusted_rows(table, column.removesuffix("_r"), table.attrs.get("gesture_parts", {}))
    usable = table[is_trusted & table[column].notna()]
    if request.is_random:
        return usable.sample(min(request.count, len(usable)), random_state=0).sort_index()

    values = usable[column].to_numpy(float, copy=True)
    face_keys = list(usable.columns.intersection(["face_id", "source"]))
    faces = usable.groupby(face_keys, observed=True).ngroup().to_numpy()
    times = usable["timestamp"].to_numpy()
    chosen: list[int] = []
    while len(chosen) < request.count and np.isfinite(values).any():
        best = int(np.nanargmax(values))
        chosen.append(best)
        values[(faces == faces[best]) & (np.abs(times - times[best]) < MIN_GAP_S)] = np.nan
    return usable.iloc[chosen]


def _caption(row: pd.Series, column: str, has_several_faces: bool) -> str:
    place = shortened(row["source"]) if "source" in row else f"{row['timestamp']:.2f} s, frame {row['frame']:.0f}"
    face = f", face {row['face_id']:.0f}" if has_several_faces else ""
    if "person" in row:
        face = f", {shortened(str(row['person']))}"
    return f"{row[column]:.2f}{face}\n{place}"


def _tile(source: TableSource, row: pd.Series, inspector: FrameInspector, has_several_faces: bool) -> Image:
    """The row's face. If the table does not say where that is, and the frame has others, it is the whole frame."""
    if set(BOX_COLUMNS) <= set(row.index):
        return face_picture(source.frame(row).image, Box(*row[BOX_COLUMNS].astype(float)), TILE_PX)
    frame = source.own_picture(row)
    may_be_another = has_several_faces and "person" not in row
    faces = [] if may_be_another else inspector.faces(frame)
    return face_picture(frame.image, faces[0].box if len(faces) == 1 else None, TILE_PX)


def _draw(tiles: list[Image], captions: list[str], title: str) -> Figure:
    columns = min(len(tiles), MAX_COLUMNS)
    rows = math.ceil(len(tiles) / columns)
    figure = Figure((TILE_INCHES * max(columns, 3), (TILE_INCHES + 0.4) * rows + 0.3), layout="constrained")
    figure.suptitle(title)
    for place, (tile, caption) in enumerate(zip(tiles, captions, strict=True), 1):
        axes = figure.add_subplot(rows, columns, place)
        axes.imshow(tile[:, :, ::-1])
        axes.set_title(caption, fontsize=8)
        axes.set_axis_off()
    return figure
