"""A result table as a picture: a lane for each output, and one for the confidence.

All lanes share one pair of axes, which is far quicker to draw than one for each. Lane k rises from y = -k.
"""

import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from rtau.channels import channel_of
from rtau.errors import SettingError
from rtau.files import PathLike
from rtau.files.atomic import writing
from rtau.files.output_lock import OutputLock
from rtau.results import Floats
from rtau.version import __version__
from rtau.view.fonts import font_for, main_font
from rtau.view.plot_columns import labelled_columns, shortened
from rtau.view.plot_events import event_masks
from rtau.view.style import DOUBT_COLOUR, FACE_COLOURS, face_colour
from rtau.view.timeline import FaceRows, Mask, Timeline

WIDTH_INCHES = 11
DOTS_PER_INCH = 120
LANE_FILL = 0.82  # the share of its lane that the greatest value takes
EVENT_OPACITY = 0.22
MAX_NAMED_PARTS = 40  # more recordings or images than this get no tick each
STEP_SAMPLE_ROWS = 100_000  # enough to find the usual time between rows
GREY = "#868e96"
PALE = "#f3f5f7"
GRID = "#dee2e6"

_MAKER = f"rtau {__version__}"
_NAMING_THE_MAKER: dict[str, dict[str, Any]] = {  # arguments of `savefig`, by format
    "png": {"metadata": {"Software": _MAKER}},
    "jpg": {"pil_kwargs": {"comment": _MAKER}},
    "jpeg": {"pil_kwargs": {"comment": _MAKER}},
    "svg": {"metadata": {"Creator": _MAKER}},
    "pdf": {"metadata": {"Creator": _MAKER}},
}


def picture_format(path: PathLike) -> str:
    """The format that the name `path` asks for, such as "png"."""
    suffix = Path(path).suffix[1:].lower()
    if suffix not in _NAMING_THE_MAKER:
        raise SettingError(f"cannot tell a picture format from the name {path}; end it in .png, .jpg, .svg or .pdf")
    return suffix


def save_plot(
    table: pd.DataFrame, name: PathLike, path: PathLike, aus: Iterable[str] = (), *, overwrite: bool = False
) -> None:
    """Write the `plot_table` of `table`, as `read_table` gave it from the file `name`."""
    picture_format(path)  # refuses a wrong name before anything is drawn
    figure = plot_table(table, name, aus)
    with OutputLock(path, name, overwrite=overwrite) as lock:
        save_figure(figure, lock)


def plot_table(
    table: pd.DataFrame,
    name: PathLike,
    aus: Iterable[str] = (),
    events: pd.DataFrame | None = None,
    title: str | None = None,
) -> Figure:
    """The figure of a table that errors call `name`. `aus` picks outputs, each alone or between commas."""
    labels = labelled_columns([str(column) for column in table.columns], name, aus)
    timeline = Timeline.of(table, name)
    if title is None:
        title = shortened(Path(name).name)
    if table.attrs.get("finished") is False:
        title += " (unfinished)"
    names = [*timeline.parts.values(), *(trace.name for trace in timeline.faces.values())]
    if events is not None:
        names += map(str, events["name"].unique())
    all_text = "".join([title, *labels.values(), *map(shortened, names)])
    with plot_style(all_text):
        return _draw(timeline, labels, title, events, all_text)


class _StyledFigure(Figure):
    """A figure that is always drawn in `plot_style`, whoever saves or shows it."""

    def __init__(self, size_inches: tuple[float, float], text: str) -> None:
        super().__init__(size_inches, layout="constrained")
        self._all_text = text

    def draw(self, renderer: RendererBase) -> None:
        with plot_style(self._all_text):
            super().draw(renderer)

    def _repr_png_(self) -> bytes:
        """Jupyter knows how to show a plain `Figure` only once pyplot has been used."""
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


@contextmanager
def plot_style(text: str) -> Iterator[None]:
    """Make and save a figure inside this. `text` is all the users' text in it, which is drawn as it stands."""
    style: Any = {"text.parse_math": False, "text.usetex": False, "font.family": _fonts(text), "font.size": 9}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")  # `font_for` has said so
        yield


def save_figure(figure: Figure, lock: OutputLock) -> None:
    """Publish it in the format that the lock's name asks for."""
    format = picture_format(lock.path)
    with writing(lock.path):
        figure.savefig(lock.draft, format=format, dpi=DOTS_PER_INCH, **_NAMING_THE_MAKER[format])
    lock.publish()


@dataclass(frozen=True)
class _Lane:
    """The strip in which one column is drawn. It begins at y = `floor`, and spans the values `low` to `high`."""

    column: str
    label: str
    floor: float
    low: float
    high: float

    @property
    def ceiling(self) -> float:
        return self.floor + LANE_FILL

    @property
    def zero(self) -> float:
        """The y of the value 0, or of the edge that is nearest to it."""
        return float(np.clip(self.y(np.zeros(())), self.floor, self.ceiling))

    def y(self, values: Floats) -> Floats:
        return self.floor + (values.astype(float) - self.low) * (LANE_FILL / (self.high - self.low))


def _draw(timeline: Timeline, labels: dict[str, str], title: str, events: pd.DataFrame | None, text: str) -> Figure:
    """A lane for each column that `labels` names, one for the confidence, and one for each event that has no column."""
    lanes = []
    for place, (column, label) in enumerate({**labels, "confidence": "confidence"}.items()):
        low, high = _value_range(timeline.table[column])
        lanes.append(_Lane(column, label, floor=-place, low=low, high=high))
    masks = {}
    if events is not None:
        masks = {face_id: event_masks(trace, face_id, events) for face_id, trace in timeline.faces.items()}
    all_lanes = lanes + _event_lanes(masks, timeline.table, lanes)
    figure = _StyledFigure((WIDTH_INCHES, _height_inches(len(all_lanes), timeline)), text)
    axes = figure.subplots()
    is_alone = len(timeline.faces) == 1
    for face_id, trace in timeline.faces.items():
        _draw_face(axes, trace, lanes, face_colour(face_id), stills=timeline.stills, is_alone=is_alone)
        _shade_events(axes, trace, masks.get(face_id, {}), all_lanes, face_colour(face_id))
    _draw_lanes(axes, all_lanes)
    _label_time(axes, timeline)
    axes.set_title(title if timeline.faces else f"{title or 'The table'}: no face was found", loc="left")
    _add_legend(axes, timeline, has_events=any(masks.values()))
    return figure


def _event_lanes(masks: dict[int, dict[str, Mask]], table: pd.DataFrame, lanes: Sequence[_Lane]) -> list[_Lane]:
    """The lanes below `lanes`. An output that was left out of the plot gets none for its events."""
    names = {name for face_masks in masks.values() for name in face_masks}
    shown = {lane.column for lane in lanes}
    own_lane_names = sorted(name for name in names - shown if f"{name}_r" not in table)
    return [
        _Lane(name, shortened(name), -place, low=0, high=0) for place, name in enumerate(own_lane_names, len(lanes))
    ]


def _shade_events(axes: Axes, trace: FaceRows, masks: dict[str, Mask], lanes: Sequence[_Lane], colour: str) -> None:
    for lane in lanes:
        during = masks.get(lane.column, masks.get(lane.column.removesuffix("_r")))
        if during is not None:
            spans = _spans(trace, during, stills=False)
            shade = (colour, EVENT_OPACITY)
            axes.broken_barh(
                spans, (lane.floor, LANE_FILL), facecolor=shade, edgecolor=colour, linewidth=0.5, zorder=0.6
            )


def _value_range(values: pd.Series) -> tuple[float, float]:
    """A level's lane spans its channel's range. A measurement's spans its values, to two digits."""
    channel = channel_of(str(values.name))
    if channel and not channel.unit:
        return channel.low, channel.high
    if channel is None or values.isna().all():
        return 0, 1
    step = 10 ** (np.floor(np.log10(max(values.max() - values.min(), 0.01))) - 1)
    return float(np.floor(values.min() / step) * step), float((np.floor(values.max() / step) + 1) * step)


def _height_inches(lanes: int, timeline: Timeline) -> float:
    lane_inches = max(0.36, min(4 / lanes, 1.2))  # a few lanes are drawn taller
    margins_inches = 2.3 if timeline.parts else 1.3  # the names of parts are slanted, and need room
    return margins_inches + lanes * lane_inches


def _draw_face(
    axes: Axes, trace: FaceRows, lanes: Sequence[_Lane], colour: str, *, stills: bool, is_alone: bool
) -> None:
    """Clear readings in colour and doubtful ones in grey. With other faces about, only the confidence is shaded."""
    grey_heights = []
    clear_heights = []
    for lane in lanes:
        doubtful = trace.untrusted(lane.column)
        # A grey stretch takes in the clear reading on either side, so that the lines meet.
        near_doubt = doubtful | np.append(doubtful[1:], False) | np.append(False, doubtful[:-1])
        x, grey = _heights(trace, lane, shown=near_doubt)
        _, clear = _heights(trace, lane, shown=~doubtful)
        grey_heights.append(grey)
        clear_heights.append(clear)
        if is_alone and not stills:
            axes.fill_between(x, lane.zero, clear, color=colour, alpha=0.3, linewidth=0)
        if is_alone or lane is lanes[-1]:
            spans = _spans(trace, doubtful, stills)
            axes.broken_barh(spans, (lane.floor, LANE_FILL), color=DOUBT_COLOUR, alpha=0.2, linewidth=0, zorder=0.5)
    _draw_lines(axes, x, np.array(grey_heights), GREY, stills)
    _draw_lines(axes, x, np.array(clear_heights), colour, stills)


def _heights(trace: FaceRows, lane: _Lane, shown: Mask) -> tuple[Floats, Floats]:
    """The x and y to draw, with NaN for the rows that are not `shown`."""
    x, values = trace.thinned(np.where(shown, trace.values(lane.column), np.nan))
    return x, lane.y(values)


def _draw_lines(axes: Axes, x: Floats, heights: Floats, colour: str, stills: bool) -> None:
    """Every lane as one line, with a break after each. A point without neighbours is marked, or it would not show."""
    line_x = np.tile(np.append(x, np.nan), len(heights))
    line_y = np.pad(heights, ((0, 0), (0, 1)), constant_values=np.nan).ravel()
    is_isolated = np.isfinite(line_y) & np.isnan(np.roll(line_y, 1)) & np.isnan(np.roll(line_y, -1))
    axes.plot(
        line_x,
        line_y,
        color=colour,
        linewidth=0.9,
        marker="o",
        markersize=4 if stills else 1.5,
        markevery=np.flatnonzero(is_isolated).tolist(),
    )


def _spans(trace: FaceRows, marked: Mask, stills: bool) -> list[tuple[float, float]]:
    """The left edge and the width of each marked stretch, which reaches halfway to the rows beside it."""
    x, marks = trace.thinned(np.where(marked, np.float32(1), np.nan))
    edges = np.flatnonzero(np.diff(np.isfinite(marks), prepend=False, append=False)).reshape(-1, 2)
    if stills:
        reach = 0.5
    elif len(trace.x) > 1:
        reach = float(np.median(np.diff(trace.x[:STEP_SAMPLE_ROWS]))) / 2
    else:
        reach = 0
    return [(x[first] - reach, x[end - 1] - x[first] + 2 * reach) for first, end in edges]


def _draw_lanes(axes: Axes, lanes: Sequence[_Lane]) -> None:
    """Each lane's background, with its label on the left and its range on the right."""
    beside_axes = axes.get_yaxis_transform()
    for lane in lanes:
        axes.axhspan(lane.floor, lane.ceiling, color=PALE, linewidth=0, zorder=0)
        if lane.low == lane.high:  # it has only events
            continue
        axes.text(1.004, lane.floor, f"{lane.low:g}", transform=beside_axes, va="bottom", size=6, color=GREY)
        axes.text(1.004, lane.ceiling, f"{lane.high:g}", transform=beside_axes, va="top", size=6, color=GREY)
    axes.set_ylim(lanes[-1].floor - 0.1, lanes[0].ceiling + 0.1)
    axes.set_yticks([lane.floor + LANE_FILL / 2 for lane in lanes], [lane.label for lane in lanes])
    axes.tick_params(axis="y", length=0)
    axes.spines[["left", "right", "top"]].set_visible(False)


def _label_time(axes: Axes, timeline: Timeline) -> None:
    first, last = timeline.ends
    margin = 0.5 if timeline.stills or first == last else 0
    axes.set_xlim(first - margin, last + margin)
    axes.set_xlabel(timeline.unit)
    if 0 < len(timeline.parts) <= MAX_NAMED_PARTS:
        names = list(map(shortened, timeline.parts.values()))
        axes.set_xticks(list(timeline.parts), names, rotation=30, ha="right", rotation_mode="anchor")
        axes.grid(axis="x", color=GRID)
        axes.set_axisbelow(True)
        axes.set_xlabel("" if timeline.stills else f"one after another, {last - first:.3g} {timeline.unit} in all")


def _add_legend(axes: Axes, timeline: Timeline, has_events: bool) -> None:
    keys: list[Line2D | Patch] = []
    needs_names = len(timeline.faces) > 1 or "person" in timeline.table
    if needs_names and len(timeline.faces) <= len(FACE_COLOURS):  # beyond that, the colours repeat
        for face_id, trace in timeline.faces.items():
            keys.append(Line2D([], [], color=face_colour(face_id), label=shortened(trace.name).lstrip("_")))
    if any(trace.doubtful.any() for trace in timeline.faces.values()):
        keys.append(Patch(facecolor=(DOUBT_COLOUR, 0.25), edgecolor=GREY, label="doubtful"))
    if has_events:
        keys.append(Patch(facecolor=(face_colour(min(timeline.faces)), EVENT_OPACITY), label="event"))
    axes.legend(handles=keys, loc="lower right", bbox_to_anchor=(1, 1), ncols=9, frameon=False, borderaxespad=0)


def _fonts(text: str) -> list[str]:
    """The families that together can draw `text`, made known to Matplotlib."""
    paths = dict.fromkeys([main_font(), *map(font_for, text)])
    for path in paths.keys() - {font.fname for font in fontManager.ttflist}:
        fontManager.addfont(path)
    return [FontProperties(fname=path).get_name() for path in paths]
