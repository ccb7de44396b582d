"""Square regions of an image, and cutting them out at a cost that does not grow with the image."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rtau.results import Box, Image

_Pixels = NDArray[Any]  # uint8, which cv2's types do not promise

# Both are in pixels of the image to one of the crop.
_MAX_SHRINK = 1.5  # beyond this, the part is shrunk before its colours are converted and it is turned
_MAX_SKIP = 3.0  # beyond this, interpolation skips so many pixels that hair and noise alias
_SAMPLING = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


class Region(NamedTuple):
    """A square in pixels. The corner of the image is (0, 0), so the centre of its first pixel is (0.5, 0.5)."""

    x: float  # centre
    y: float
    side: float
    angle: float = 0.0  # radians, clockwise in the image

    def within(self, roi: Box | None) -> bool:
        """Whether its centre is in the region of interest, if there is one."""
        if roi is None:
            return True
        return 0 <= self.x - roi.x <= roi.width and 0 <= self.y - roi.y <= roi.height

    def distance(self, other: "Region") -> float:
        """The distance between the centres, as a share of the larger side."""
        return math.hypot(self.x - other.x, self.y - other.y) / max(self.side, other.side)

    def to_image(self, across: float, down: float) -> tuple[float, float]:
        """A point given as shares of the square's side, in the image's pixels."""
        cos = math.cos(self.angle)
        sin = math.sin(self.angle)
        across -= 0.5
        down -= 0.5
        return self.x + self.side * (cos * across - sin * down), self.y + self.side * (sin * across + cos * down)

    def cut(
        self,
        image: Image,
        size: int,
        conversion: int | None,
        border: int = cv2.BORDER_REPLICATE,
        even: bool = False,
        out: Image | None = None,
    ) -> Image:
        """The square as an upright picture. Only the part of the image around it is read.

        Args:
            image: (h, w) or (h, w, channels).
            size: the side of the result, in pixels.
            conversion: a cv2 colour conversion code, or None.
            border: the cv2 border mode that fills what lies outside the image.
            even: make each pixel of a part that shrinks a lot the mean of four that are spread evenly over it.
            out: an array of the result's shape to draw into.
        """
        step = self.side / size  # pixels of the image to one of the result
        cos = step * math.cos(self.angle)
        sin = step * math.sin(self.angle)
        part, left, top = self._surroundings(image, reach=size / 2 * (abs(cos) + abs(sin)) + 2)

        scale_x = scale_y = 1.0
        if step > _MAX_SHRINK:
            height, width = part.shape[:2]
            part = _shrunk(part, step, conversion, even)
            scale_x = part.shape[1] / width
            scale_y = part.shape[0] / height
        else:
            part = _converted(part, conversion)

        # Where the result's first pixel lies in the part, whose pixels cv2 counts from their centres.
        middle = (size - 1) / 2
        x = (self.x - left - (cos - sin) * middle) * scale_x - 0.5
        y = (self.y - top - (sin + cos) * middle) * scale_y - 0.5
        to_part = np.array([[cos * scale_x, -sin * scale_x, x], [sin * scale_y, cos * scale_y, y]])
        return np.asarray(cv2.warpAffine(part, to_part, (size, size), out, flags=_SAMPLING, borderMode=border))

    def _surroundings(self, image: Image, reach: float) -> tuple[_Pixels, int, int]:
        """The part of the image within `reach` pixels of the centre, never empty, and its left and top edges."""
        left = min(max(int(self.x - reach), 0), image.shape[1] - 1)
        top = min(max(int(self.y - reach), 0), image.shape[0] - 1)
        right = max(int(self.x + reach), left + 1)
        bottom = max(int(self.y + reach), top + 1)
        return image[top:bottom, left:right], left, top


def _shrunk(part: _Pixels, factor: float, conversion: int | None, even: bool) -> _Pixels:
    """The part made smaller by `factor`, with its colours converted. See `Region.cut`."""
    height, width = part.shape[:2]
    columns = max(round(width / factor), 1)
    rows = max(round(height / factor), 1)
    if even and factor > _MAX_SKIP:
        samples = cv2.resize(part, (2 * columns, 2 * rows), interpolation=cv2.INTER_NEAREST_EXACT)
        return cv2.resize(_converted(samples, conversion), (columns, rows))
    return _converted(cv2.resize(part, (columns, rows)), conversion)


def _converted(part: _Pixels, conversion: int | None) -> _Pixels:
    return part if conversion is None else cv2.cvtColor(part, conversion)
