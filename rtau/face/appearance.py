"""What landmarks miss: edges, furrows and shading, read at spots of the aligned grey crop."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from rtau.face.anatomy import both_sides, zone
from rtau.face.region import Region
from rtau.kernels import kernel
from rtau.results import Floats, Image

SIZE = 128  # of the crop, in pixels
EDGES, FURROWS = 8, 4  # directions, 45° apart: brightness rising that way; a dark line across that way
CHANNELS = EDGES + FURROWS + 1  # and the brightness itself
_CELLS = SIZE // 2  # channels are summed over cells of 2x2 pixels
_WINDOW = 8  # cells across the Gaussian that reads a spot
_SIGMA = 1.25  # cells
_DECAY = math.exp(-1 / _SIGMA**2)
_ROW = SIZE + 4  # a plane is the crop within a border of two pixels, laid out flat
_PLANE = _ROW * _ROW
_LEVELS = np.arange(1, 257, dtype=np.float32)

# fmt: off
_SPOTS = [  # a landmark, or the point midway between two
    151, 9, 8, 168, (9, 107), (8, 55), (151, 108), (168, 193), (151, 9),
    108, 69, 104, 107, 66, 105, 63, 55, 193, 222, 224, 159, 145, 468, 33, 133, 143, 229, 231,
    6, 197, 111, 118, 119, 188, 114, 198, 142, 129, 50, 205, 203, 206,
    164, 0, 13, 14, 17, 18, 200, 199, 167, 92, 186, 216, 207, 212, 214, 57, 61, 39, 81, 181, 43, 202, 106, 204, 194, 83,
    (61, 57), (61, 43), (61, 186),
]
# fmt: on
SPOTS = both_sides([spot if isinstance(spot, tuple) else (spot, spot) for spot in _SPOTS])
ZONES = [zone(spot) for spot in SPOTS[0, :, 0].tolist() for _ in range(CHANNELS)]  # of `read_spots`' values
MIRRORED = np.array([[*range(CHANNELS)], [4, 3, 2, 1, 0, 7, 6, 5, 8, 11, 10, 9, 12]])  # each side's channels

# A channel is max(0, a weighted sum of three places in the planes): the brightness b, its gradient g, and |g|.
# An edge is g·direction - 0.6 |g|, which feeds its nearest two or three directions. A furrow is how much darker a pixel
# is than its two neighbours two pixels away.
_TURNS = np.arange(EDGES) * math.tau / EDGES
_PLACES = np.array(
    [(_PLANE, 2 * _PLANE, 3 * _PLANE)] * EDGES
    + [(-step, step, 0) for step in (2, 2 * _ROW + 2, 2 * _ROW, 2 * _ROW - 2)]
    + [(0, 0, 0)]
).ravel()
_WEIGHTS = np.array(
    [(math.cos(turn), math.sin(turn), -0.6) for turn in _TURNS] + [(1, 1, -2)] * FURROWS + [(1, 0, 0)], np.float32
).ravel()


class Appearance:
    """Holds the kernels' scratch arrays, so each thread needs its own."""

    def __init__(self) -> None:
        self._logs, self._planes = np.zeros(SIZE * _ROW, np.float32), np.zeros(4 * _PLANE, np.float32)
        self._line, self._windows = np.zeros(_ROW, np.float32), np.zeros(2 * _WINDOW, np.float32)
        self._cells = np.zeros(_CELLS * _CELLS * CHANNELS, np.float32)
        self._pooled = np.zeros(2 * len(ZONES), np.float32)

    def read(self, crop: Image, region: Region, landmarks: Floats, start: int, out: Floats) -> tuple[float, float]:
        """Write each side into `out` (2, D) from `start`. Returns the contrast and the sharpness."""
        grey, contrast = cv2.meanStdDev(crop[SIZE // 4 : -SIZE // 4, SIZE // 4 : -SIZE // 4])
        table = np.log(_LEVELS + 0.12 * grey.item())  # the floor follows the exposure, so dimming changes nothing
        _map_planes(crop.ravel(), table, self._logs, self._line, self._planes)
        _map_channels(self._planes, _PLACES, _WEIGHTS, self._line, self._cells)
        x, y, side, angle = region
        cos, sin = math.cos(angle) * _CELLS / side, math.sin(angle) * _CELLS / side
        _pool_spots(self._cells, landmarks, SPOTS.ravel(), x, y, cos, sin, self._windows, self._line, self._pooled)
        return contrast.item(), read_spots(self._pooled, MIRRORED, start, out)


def rehearse() -> None:
    crop, out = np.zeros((SIZE, SIZE), np.uint8), np.empty((2, len(ZONES)), np.float32)
    Appearance().read(crop, Region(0.0, 0.0, 1.0), np.zeros((478, 3), np.float32), 0, out)


@kernel
def _map_planes(crop: Image, table: Floats, logs: Floats, line: Floats, planes: Floats) -> None:
    """The crop's log brightness under a Gaussian of 0.7 pixels, its gradient across and down, and its length."""
    edge, middle = np.float32(0.21), np.float32(0.58)
    for y in range(SIZE):
        for x in range(SIZE):
            line[x + 1] = table[crop[y * SIZE + x]]
        line[0], line[SIZE + 1] = line[1], line[SIZE]
        at = y * _ROW
        for x in range(SIZE):
            logs[at + x + 2] = edge * (line[x] + line[x + 2]) + middle * line[x + 1]
        logs[at] = logs[at + 1] = logs[at + 2]
        logs[at + SIZE + 3] = logs[at + SIZE + 2] = logs[at + SIZE + 1]
    for y in range(_ROW):
        here = _ROW * (0 if y < 2 else SIZE - 1 if y > SIZE else y - 2)
        above, below = here - _ROW * (y > 2), here + _ROW * (y <= SIZE)
        for x in range(len(line)):
            outer = logs[np.uint64(above + x)] + logs[np.uint64(below + x)]
            planes[y * _ROW + x] = edge * outer + middle * logs[np.uint64(here + x)]
    for at in range(_ROW, _PLANE - _ROW):
        across, down = planes[at + 1] - planes[at - 1], planes[at + _ROW] - planes[at - _ROW]
        planes[_PLANE + at], planes[2 * _PLANE + at] = across, down
        planes[3 * _PLANE + at] = math.sqrt(across * across + down * down)


@kernel
def _map_channels(planes: Floats, places: NDArray[np.int64], weights: Floats, line: Floats, cells: Floats) -> None:
    """Sum each channel over each of the `cells` (y, x, channel)."""
    zero, size = np.float32(0), len(line) - 4
    for y in range(_CELLS):
        corner = (2 * y + 2) * _ROW + 2
        for channel in range(len(places) // 3):
            at = 3 * channel
            i, j, k = corner + places[at], corner + places[at + 1], corner + places[at + 2]
            a, b, c = weights[at], weights[at + 1], weights[at + 2]
            for x in range(size):
                total = zero
                for pixel in (x, x + _ROW):
                    value = a * planes[np.uint64(i + pixel)] + b * planes[np.uint64(j + pixel)]
                    value += c * planes[np.uint64(k + pixel)]
                    total += value if value > zero else zero
                line[x] = total
            for x in range(size // 2):
                cells[np.uint64((y * _CELLS + x) * CHANNELS + channel)] = line[2 * x] + line[2 * x + 1]


@kernel
def _pool_spots(
    cells: Floats,
    landmarks: Floats,
    spots: NDArray[np.int64],
    x: float,
    y: float,
    cos: float,
    sin: float,
    windows: Floats,
    line: Floats,
    out: Floats,
) -> None:
    """The Gaussian mean of each channel around each spot, into `out` (side, spot, channel). The crop is at x, y."""
    window = len(windows) // 2
    for spot in range(len(spots) // 2):
        first, second = spots[2 * spot], spots[2 * spot + 1]
        right = (landmarks[first, 0] + landmarks[second, 0]) / 2 - x
        below = (landmarks[first, 1] + landmarks[second, 1]) / 2 - y
        corner, total = 0, 4.0  # pixels in a cell
        for axis in range(2):  # down, then across; a window is moved inside the crop
            centre = _CELLS / 2 - 0.5 + (right * cos + below * sin if axis else below * cos - right * sin)
            centre = _CELLS - 2.0 if centre > _CELLS - 2 else centre if centre > 1 else 1.0
            start = int(centre) - _WINDOW // 2 + 1
            start = 0 if start < 0 else _CELLS - _WINDOW if start > _CELLS - _WINDOW else start
            weight, ratio, summed = 1.0, math.exp((centre - start - 0.5) / (_SIGMA * _SIGMA)), 0.0
            for i in range(window):  # a Gaussian's ratios form a geometric series
                windows[axis * _WINDOW + i] = weight
                summed, weight, ratio = summed + weight, weight * ratio, ratio * _DECAY
            corner, total = corner * _CELLS + start, total * summed
        for i in range(window * CHANNELS):
            column = np.float32(0)
            for j in range(_WINDOW):
                column += windows[j] * cells[np.uint64((corner + j * _CELLS) * CHANNELS + i)]
            line[i] = column
        for channel in range(CHANNELS):
            row = np.float32(0)
            for i in range(_WINDOW):
                row += windows[_WINDOW + i] * line[i * CHANNELS + channel]
            out[spot * CHANNELS + channel] = row / total


@kernel
def read_spots(pooled: Floats, mirrored: NDArray[np.int64], start: int, out: Floats) -> float:
    """Take out the face's contrast, and write each side into `out` (2, D) from `start`. Returns the sharpness.

    Edges and furrows become square roots of shares: of the face's mean and the spot's own, half each.
    """
    count = len(pooled) // CHANNELS
    edges = furrows = light = squares = 0.0
    for spot in range(count):
        for channel in range(EDGES):
            edges += pooled[spot * CHANNELS + channel]
        for channel in range(EDGES, EDGES + FURROWS):
            furrows += pooled[spot * CHANNELS + channel]
        level = np.float64(pooled[spot * CHANNELS + CHANNELS - 1])
        light, squares = light + level, squares + level * level
    edges, furrows, light = edges / count, furrows / count, light / count
    spread = math.sqrt(math.fabs(squares / count - light * light)) + 0.02
    for spot in range(count):
        side, at, local = 2 * spot // count, spot * CHANNELS, 0.0
        for channel in range(EDGES):
            local += pooled[at + channel]
        share, to = np.float32(EDGES / ((edges + local) / 2 + 1e-4)), start + at - side * len(pooled) // 2
        for channel in range(mirrored.shape[1] - 1):
            out[side, to + channel] = math.sqrt(pooled[at + mirrored[side, channel]] * share)
        out[side, to + CHANNELS - 1] = (pooled[at + CHANNELS - 1] - light) / spread
    return furrows / (edges + 1e-4)
