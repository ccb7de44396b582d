"""What landmarks miss: edges, furrows and shading, read at spots of the aligned grey crop."""

import math

import numpy as np
from numpy.typing import NDArray

from rtau.face.anatomy import both_sides, zone
from rtau.kernels import kernel
from rtau.results import Floats, Image

SIZE = 128  # of the crop, in pixels
EDGES, FURROWS = 8, 4  # directions, 45° apart: brightness rising that way; a dark line across that way
CHANNELS = EDGES + FURROWS + 1  # and the brightness itself
_CELLS = SIZE // 2  # channels are summed over cells of 2x2 pixels
_WINDOW = 8  # cells across the Gaussian that reads a spot
_SIGMA = 1.25  # cells
_PAD = 2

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


def workspace() -> tuple[Floats, Floats, Floats, Floats]:
    """The scratch arrays of `map_channels`: the last receives its result."""
    shapes = (SIZE + 2, SIZE + 2), (SIZE + 2 * _PAD, SIZE + 2 * _PAD), (CHANNELS, SIZE), (_CELLS, CHANNELS, _CELLS)
    logs, smooth, row, cells = (np.zeros(shape, np.float32) for shape in shapes)
    return logs, smooth, row, cells


@kernel
def map_channels(crop: Image, logs: Floats, smooth: Floats, row: Floats, cells: Floats) -> float:
    """Fill `cells` (y, channel, x) from the crop's log brightness. Returns the spread of the face's grey."""
    total = squares = 0
    for y in range(SIZE // 4, 3 * SIZE // 4):
        for x in range(SIZE // 4, 3 * SIZE // 4):
            total += crop[y, x]
            squares += np.int64(crop[y, x]) ** 2
    grey = total / (SIZE // 2) ** 2
    table = cells.reshape(-1)[:256]
    for level in range(256):  # the floor follows the exposure, so that dimming a picture changes nothing
        table[level] = math.log(level + 0.12 * grey + 1)
    for y in range(SIZE):
        for x in range(SIZE):
            logs[y + 1, x + 1] = table[crop[y, x]]
    _repeat_border(logs, 1)
    edge, middle = np.float32(0.21), np.float32(0.58)  # a Gaussian of 0.7 pixels
    for y in range(SIZE):
        for x in range(SIZE):
            above = edge * (logs[y, x] + logs[y, x + 2]) + middle * logs[y, x + 1]
            level_ = edge * (logs[y + 1, x] + logs[y + 1, x + 2]) + middle * logs[y + 1, x + 1]
            below = edge * (logs[y + 2, x] + logs[y + 2, x + 2]) + middle * logs[y + 2, x + 1]
            smooth[y + _PAD, x + _PAD] = edge * (above + below) + middle * level_
    _repeat_border(smooth, _PAD)
    for cell in range(_CELLS):
        row[:] = 0
        for y in range(2 * cell, 2 * cell + 2):
            _add_edges(smooth[y + 1], smooth[y + 2], smooth[y + 3], row)
            _add_furrows(smooth[y], smooth[y + 2], smooth[y + 4], row)
        for channel in range(CHANNELS):
            for x in range(_CELLS):
                cells[cell, channel, x] = row[channel, 2 * x] + row[channel, 2 * x + 1]
    return math.sqrt(max(squares / (SIZE // 2) ** 2 - grey**2, 0.0))


@kernel
def _repeat_border(padded: Floats, pad: int) -> None:
    for ring in range(pad):
        for y in range(pad, pad + SIZE):
            padded[y, ring], padded[y, pad + SIZE + ring] = padded[y, pad], padded[y, pad + SIZE - 1]
    for ring in range(pad):
        for x in range(SIZE + 2 * pad):
            padded[ring, x], padded[pad + SIZE + ring, x] = padded[pad, x], padded[pad + SIZE - 1, x]


@kernel
def _add_edges(above: Floats, here: Floats, below: Floats, row: Floats) -> None:
    """max(0, g·direction - 0.6 |g|) for the gradient g: each edge feeds its nearest two or three directions."""
    out, zero = row.reshape(-1), np.float32(0)
    for x in range(SIZE):
        across, down = here[x + 3] - here[x + 1], below[x + 2] - above[x + 2]
        floor = np.float32(0.6) * np.sqrt(across * across + down * down)
        falling, rising = np.float32(0.7071068) * (across + down), np.float32(0.7071068) * (down - across)
        out[x] += max(across - floor, zero)
        out[SIZE + x] += max(falling - floor, zero)
        out[2 * SIZE + x] += max(down - floor, zero)
        out[3 * SIZE + x] += max(rising - floor, zero)
        out[4 * SIZE + x] += max(-across - floor, zero)
        out[5 * SIZE + x] += max(-falling - floor, zero)
        out[6 * SIZE + x] += max(-down - floor, zero)
        out[7 * SIZE + x] += max(-rising - floor, zero)


@kernel
def _add_furrows(above: Floats, here: Floats, below: Floats, row: Floats) -> None:
    """How much darker each pixel is than its two neighbours two pixels away, and its brightness."""
    out, zero = row.reshape(-1), np.float32(0)
    for x in range(SIZE):
        twice = here[x + 2] + here[x + 2]
        out[8 * SIZE + x] += max(here[x] + here[x + 4] - twice, zero)
        out[9 * SIZE + x] += max(above[x] + below[x + 4] - twice, zero)
        out[10 * SIZE + x] += max(above[x + 2] + below[x + 2] - twice, zero)
        out[11 * SIZE + x] += max(above[x + 4] + below[x] - twice, zero)
        out[12 * SIZE + x] += here[x + 2]


@kernel
def pool_spots(
    cells: Floats,
    landmarks: Floats,
    spots: NDArray[np.int64],
    x: float,
    y: float,
    side: float,
    angle: float,
    out: Floats,
) -> None:
    """The Gaussian mean of each channel around each spot, into `out` (2, spots, channels). The crop is at x, y."""
    cos, sin = math.cos(angle) * _CELLS / side, math.sin(angle) * _CELLS / side
    across, down = np.empty(_WINDOW, np.float32), np.empty(_WINDOW, np.float32)
    sums = np.empty(CHANNELS * _WINDOW, np.float32)
    flat = cells.reshape(-1)
    for half in range(2):
        for index in range(spots.shape[1]):
            first, second = spots[half, index, 0], spots[half, index, 1]
            right = (landmarks[first, 0] + landmarks[second, 0]) / 2 - x
            below = (landmarks[first, 1] + landmarks[second, 1]) / 2 - y
            left = _window(_CELLS / 2 - 0.5 + right * cos + below * sin, across)
            top = _window(_CELLS / 2 - 0.5 + below * cos - right * sin, down)
            corner = np.uint64(top * CHANNELS * _CELLS + left)  # unsigned, so that no index is checked for wrapping
            for channel in range(CHANNELS):
                for i in range(_WINDOW):
                    total = np.float32(0)
                    for j in range(_WINDOW):
                        total += down[j] * flat[corner + np.uint64((j * CHANNELS + channel) * _CELLS + i)]
                    sums[channel * _WINDOW + i] = total * across[i]
            for channel in range(CHANNELS):
                total = np.float32(0)
                for i in range(_WINDOW):
                    total += sums[channel * _WINDOW + i]
                out[half, index, channel] = total / 4


@kernel
def _window(centre: float, weights: Floats) -> int:
    """The first cell of the window around `centre`, which is moved inside the crop, and the cells' weights."""
    centre = min(centre, _CELLS - 2.0) if centre > 1.0 else 1.0
    first = min(max(int(centre) - _WINDOW // 2 + 1, 0), _CELLS - _WINDOW)
    weight, ratio, total = 1.0, math.exp((centre - first - 0.5) / _SIGMA**2), 0.0
    for i in range(_WINDOW):  # a Gaussian's ratios form a geometric series
        weights[i] = weight
        total += weight
        weight, ratio = weight * ratio, ratio * math.exp(-1 / _SIGMA**2)
    for i in range(_WINDOW):
        weights[i] /= total
    return first


@kernel
def read_spots(pooled: Floats, mirrored: NDArray[np.int64], start: int, out: Floats) -> float:
    """Take out the face's contrast, and write each side into `out` (2, D) from `start`. Returns the sharpness.

    Edges and furrows become square roots of shares: of the face's mean and the spot's own, half each.
    """
    count = 2 * pooled.shape[1]
    edges = furrows = light = squares = 0.0
    for half in range(2):
        for spot in range(pooled.shape[1]):
            for channel in range(EDGES):
                edges += pooled[half, spot, channel] / count
            for channel in range(EDGES, EDGES + FURROWS):
                furrows += pooled[half, spot, channel] / count
            light += pooled[half, spot, CHANNELS - 1] / count
            squares += np.float64(pooled[half, spot, CHANNELS - 1]) ** 2 / count
    spread = math.sqrt(max(squares - light**2, 0.0)) + 0.02
    for half in range(2):
        for spot in range(pooled.shape[1]):
            local = 0.0
            for channel in range(EDGES):
                local += pooled[half, spot, channel]
            share, at = np.float32(EDGES / ((edges + local) / 2 + 1e-4)), start + spot * CHANNELS
            for channel in range(CHANNELS - 1):
                out[half, at + channel] = np.sqrt(pooled[half, spot, mirrored[half, channel]] * share)
            out[half, at + CHANNELS - 1] = (pooled[half, spot, CHANNELS - 1] - light) / spread
    return furrows / (edges + 1e-4)
