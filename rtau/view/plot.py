"""A result table as a picture: a lane for each output, and one for the confidence."""

import re
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from rtau.channels import FIXED_COLUMNS, channel_of
from rtau.errors import InputError, SettingError
from rtau.files import PathLike
from rtau.files.atomic import writing
from rtau.files.output_lock import OutputLock
from rtau.limits import MAX_OUTPUTS
from rtau.results import AUS, Floats
from rtau.text import drawable
from rtau.view.fonts import font_for, main_font
from rtau.view.style import DOUBT, FACES, face_colour, label
from rtau.view.timeline import Timeline, Trace

FORMATS = ("png", "jpg", "jpeg", "svg", "pdf")
WIDTH, DPI = 11, 120  # inches
TALL = 0.82  # of its lane is taken by the greatest intensity
MAX_TICKS, MAX_LETTERS = 40, 40
GREY, PALE = "#868e96", "#f3f5f7"


def picture_format(path: PathLike) -> str:
    if (suffix := Path(path).suffix[1:].lower()) not in FORMATS:
        raise SettingError(f"cannot tell a picture format from the name {path}; end it in .png, .jpg, .svg or .pdf")
    return suffix


def columns_for(aus: Iterable[str]) -> Callable[[str], bool]:
    """Whether a plot of `aus` may need a column that is no intensity, so that the others need not be read."""
    asked = {part.strip().casefold() for each in aus for part in each.split(",")}

    def needed(column: str) -> bool:
        channel = FIXED_COLUMNS.get(column)
        return bool(channel and (channel.plotted or asked & {column.casefold(), channel.name}))

    return needed


def save_plot(
    table: pd.DataFrame, name: PathLike, path: PathLike, aus: Iterable[str] = (), *, overwrite: bool = False
) -> None:
    """Draw `table`, as `read_table` gave it from the file `name`. `aus` picks outputs, each alone or between commas."""
    lanes, timeline = _lanes(table, name, aus), Timeline.of(table, name)
    title = _short(Path(name).name) + (" (unfinished)" if table.attrs.get("finished") is False else "")
    words = "".join([title, *lanes.values(), *map(_short, timeline.parts.values())])
    style = {"text.parse_math": False, "text.usetex": False, "font.family": _families(words), "font.size": 9}
    with matplotlib.rc_context(style), warnings.catch_warnings(), OutputLock(path, name, overwrite=overwrite) as claim:  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # `font_for` has said so
        with writing(path):
            draw(timeline, lanes, title).savefig(claim.draft, format=picture_format(path), dpi=DPI)
        claim.publish()


def draw(timeline: Timeline, lanes: dict[str, str], title: str) -> Figure:
    """`lanes` gives each column's label. Lane k rises from y = -k, and the confidence comes last."""
    lanes = lanes | {"confidence": "confidence"}
    height = 1.3 + len(lanes) * max(0.36, min(4 / len(lanes), 1.2)) + bool(timeline.parts)
    figure = Figure((WIDTH, height), layout="constrained")
    axes, floors = figure.subplots(), -np.arange(len(lanes), dtype=float)
    bottoms, tops = np.transpose([_range(timeline.table[column]) for column in lanes])
    gains = TALL / (tops - bottoms)
    scales = dict(zip(lanes, zip(floors - bottoms * gains, gains, strict=True), strict=True))
    zeros = floors + np.clip(-bottoms * gains, 0, TALL)
    faces = timeline.faces
    for face_id, trace in faces.items():
        _draw_face(axes, trace, scales, floors, zeros, face_colour(face_id), len(faces) == 1, timeline.stills)
    for floor, bottom, top in zip(floors, bottoms, tops, strict=True):
        axes.axhspan(floor, floor + TALL, color=PALE, linewidth=0, zorder=0)
        for y, level, edge in ((floor, bottom, "bottom"), (floor + TALL, top, "top")):
            axes.text(1.004, y, f"{level:g}", transform=axes.get_yaxis_transform(), va=edge, size=6, color=GREY)
    axes.set_ylim(floors[-1] - 0.1, TALL + 0.1)
    axes.set_yticks(floors + TALL / 2, list(lanes.values()))
    axes.tick_params(axis="y", length=0)
    axes.spines[["left", "right", "top"]].set_visible(False)
    _label_time(axes, timeline)
    axes.set_title(title if faces else f"{title}: no face was found", loc="left")
    keys: list[Line2D | Patch] = []
    if 1 < len(faces) <= len(FACES):
        keys += [Line2D([], [], color=face_colour(face_id), label=f"face {face_id}") for face_id in faces]
    if any(trace.doubtful.any() for trace in faces.values()):
        keys.append(Patch(facecolor=(DOUBT, 0.25), edgecolor=GREY, label="doubtful"))
    axes.legend(handles=keys, loc="lower right", bbox_to_anchor=(1, 1), ncols=9, frameon=False, borderaxespad=0)
    return figure


def _range(values: pd.Series) -> tuple[float, float]:
    """A level's lane spans its channel's range. A measurement's spans its values, to two digits."""
    channel = channel_of(str(values.name))
    if channel is None or not channel.unit or values.isna().all():
        return (channel.low, channel.high) if channel and not channel.unit else (0, 1)
    step = 10 ** (np.floor(np.log10(max(values.max() - values.min(), 0.01))) - 1)
    return np.floor(values.min() / step) * step, (np.floor(values.max() / step) + 1) * step


def _draw_face(
    axes: Axes,
    trace: Trace,
    scales: dict[str, tuple[float, float]],
    floors: Floats,
    zeros: Floats,
    colour: str,
    alone: bool,
    stills: bool,
) -> None:
    """Clear readings in colour and doubtful ones in grey. With other faces about, only the confidence is shaded.

    `scales` gives each lane's column with the height of its 0 and of its unit.
    """
    x, doubtful = trace.x, trace.doubtful
    reaching = doubtful | np.append(doubtful[1:], False) | np.append(False, doubtful[:-1])  # so that the lines meet
    grey: list[Floats] = []
    clear: list[Floats] = []
    for column, (zero, gain) in scales.items():
        values = trace.values(column)
        for lanes, shown in ((grey, reaching), (clear, ~doubtful)):
            across, heights = trace.thinned(np.where(shown, values, np.nan))
            lanes.append(zero + gain * heights)
    for up, ink in ((np.transpose(grey), GREY), (np.transpose(clear), colour)):
        line = np.pad(up, ((0, 1), (0, 0)), constant_values=np.nan).T.ravel()  # every lane, with breaks between them
        lonely = np.isfinite(line) & np.isnan(np.roll(line, 1)) & np.isnan(np.roll(line, -1))
        along, marks = np.tile(np.append(across, np.nan), len(floors)), np.flatnonzero(lonely).tolist()
        axes.plot(along, line, color=ink, linewidth=0.9, marker="o", markersize=4 if stills else 1.5, markevery=marks)
    if alone and not stills:  # under the clear readings, which were drawn last
        for zero, heights in zip(zeros, up.T, strict=True):
            axes.fill_between(across, zero, heights, color=colour, alpha=0.3, linewidth=0)
    across, marked = trace.thinned(np.where(doubtful, np.float32(1), np.nan))
    edges = np.flatnonzero(np.diff(np.isfinite(marked), prepend=False, append=False)).reshape(-1, 2)
    reach = 0.5 if stills else np.median(np.diff(x[:100_000])) / 2 if len(x) > 1 else 0
    spans = [(across[first] - reach, across[end - 1] - across[first] + 2 * reach) for first, end in edges]
    band = floors[-1], TALL + (len(floors) - 1) * alone
    axes.broken_barh(spans, band, color=DOUBT, alpha=0.2, linewidth=0, zorder=0.5)


def _label_time(axes: Axes, timeline: Timeline) -> None:
    first, last = timeline.ends
    margin = 0.5 if timeline.stills or first == last else 0
    axes.set_xlim(first - margin, last + margin)
    axes.set_xlabel(timeline.unit)
    if 0 < len(timeline.parts) <= MAX_TICKS:
        names = list(map(_short, timeline.parts.values()))
        axes.set_xticks(list(timeline.parts), names, rotation=30, ha="right", rotation_mode="anchor")
        axes.grid(axis="x", color="#dee2e6")
        axes.set_axisbelow(True)
        axes.set_xlabel("" if timeline.stills else f"one after another, {last - first:.3g} {timeline.unit} in all")


def _lanes(table: pd.DataFrame, name: PathLike, aus: Iterable[str]) -> dict[str, str]:
    outputs = [column.removesuffix("_r") for column in table.columns if column.endswith("_r")]
    outputs.sort(key=lambda output: AUS.index(output) if output in AUS else len(AUS))
    others = [column for column in FIXED_COLUMNS if column in table and not column.endswith(("_r", "_c"))]
    groups: dict[str, list[str]] = {}  # a channel's name stands for all of its columns
    for column in others:
        groups.setdefault(FIXED_COLUMNS[column].name, []).append(column)
    known = groups | {column: [column] for column in others} | {output: [f"{output}_r"] for output in outputs}
    asked = [part.strip() for each in aus for part in ([each] if each in known else each.split(",")) if part.strip()]
    picked = [_known(each, known, name, [*outputs, *groups]) for each in asked]
    picked = picked or [*outputs, *[column for column in others if FIXED_COLUMNS[column].plotted]]
    columns = [column for each in picked for column in known[each]]
    if len(columns) > MAX_OUTPUTS:
        raise InputError(f"{name} has {len(columns)} outputs, but a plot holds {MAX_OUTPUTS}; pick some with --aus")
    return {column: _short(label(column.removesuffix("_r"))) + _unit(column) for column in columns}


def _known(asked: str, known: Collection[str], name: PathLike, offered: Sequence[str]) -> str:
    number = re.fullmatch(r"(?:au ?)?([0-9]{1,2})(?:_r)?", asked, re.IGNORECASE)
    spelt = f"au{int(number[1]):02}" if number else asked.casefold()
    if found := asked if asked in known else next((each for each in known if each.casefold() == spelt), None):
        return found
    raise SettingError(f"{name} has no intensity {asked!r}; it has {drawable(', '.join(offered))}")


def _unit(column: str) -> str:
    channel = channel_of(column)
    return f" ({channel.unit})" if channel and channel.unit else ""


def _short(words: str) -> str:
    words = drawable(words)
    return words if len(words) <= MAX_LETTERS else f"{words[: MAX_LETTERS // 2]}…{words[1 - MAX_LETTERS // 2 :]}"


def _families(words: str) -> list[str]:
    paths = dict.fromkeys([main_font(), *map(font_for, words)])
    for path in paths.keys() - {font.fname for font in fontManager.ttflist}:
        fontManager.addfont(path)
    return [FontProperties(fname=path).get_name() for path in paths]
