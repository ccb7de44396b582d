"""Square regions of an image, and cutting them out at a cost that does not grow with the image."""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from rtau.results import Box, Image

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
        return roi is None or (0 <= self.x - roi.x <= roi.width and 0 <= self.y - roi.y <= roi.height)

    def distance(self, other: "Region") -> float:
        """Between the centres, as a share of the larger side."""
        return math.hypot(self.x - other.x, self.y - other.y) / max(self.side, other.side)

    def to_image(self, across: float, down: float) -> tuple[float, float]:
        """A point given as shares of the square's side, in the image's pixels."""
        cos, sin, across, down = math.cos(self.angle), math.sin(self.angle), across - 0.5, down - 0.5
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
        """The square as an upright picture of `size` pixels, after a cv2 colour conversion. Reads nothing else.

        With `even`, each pixel of a part that shrinks a lot is the mean of four that are spread evenly over it.
        """
        step = self.side / size
        cos, sin = step * math.cos(self.angle), step * math.sin(self.angle)
        reach = size / 2 * (abs(cos) + abs(sin)) + 2
        left = min(max(int(self.x - reach), 0), image.shape[1] - 1)
        top = min(max(int(self.y - reach), 0), image.shape[0] - 1)
        part: Any = image[top : max(int(self.y + reach), top + 1), left : max(int(self.x + reach), left + 1)]
        across = down = 1.0
        if step > _MAX_SHRINK:
            height, width = part.shape[:2]
            columns, rows = max(round(width / step), 1), max(round(height / step), 1)
            if even and step > _MAX_SKIP:
                part = cv2.resize(part, (2 * columns, 2 * rows), interpolation=cv2.INTER_NEAREST_EXACT)
                part, conversion = part if conversion is None else cv2.cvtColor(part, conversion), None
            part = cv2.resize(part, (columns, rows))
            across, down = part.shape[1] / width, part.shape[0] / height
        if conversion is not None:
            part = cv2.cvtColor(part, conversion)
        middle = (size - 1) / 2
        x = (self.x - left - (cos - sin) * middle) * across - 0.5
        y = (self.y - top - (sin + cos) * middle) * down - 0.5
        matrix = np.array([[cos * across, -sin * across, x], [sin * down, cos * down, y]])
        return np.asarray(cv2.warpAffine(part, matrix, (size, size), out, flags=_SAMPLING, borderMode=border))
