"""Which of MediaPipe's landmarks mirror each other, and which zone of the face each lies in.

Features are defined on the person's right side, which is landmark 33's, and mirrored for the left.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

BROWS, EYES, CHEEKS, MOUTH, HEAD = range(5)  # the nose is with the cheeks, the chin with the mouth; HEAD is the pose

# Each entry is a landmark on the midline, or a pair of right/left.
_ZONE_MEMBERS = {
    BROWS: """151 9 8 168 108/337 69/299 104/333 107/336 66/296 105/334 63/293 70/300 55/285 65/295 52/282 53/283 46/276
        193/417 222/442 223/443 224/444""",
    EYES: """33/263 160/387 159/386 158/385 157/384 133/362 153/380 145/374 144/373 468/473 143/372 229/449 230/450
        231/451""",
    CHEEKS: """6 197 2 111/340 117/346 118/347 119/348 188/412 114/343 198/420 142/371 129/358 64/294 98/327 50/280
        205/425 203/423 206/426""",
    MOUTH: """164 0 13 14 17 18 200 199 152 167/393 92/322 186/410 216/436 207/427 212/432 214/434 57/287 61/291 78/308
        185/409 40/270 39/269 37/267 80/310 81/311 82/312 87/317 178/402 88/318 146/375 91/321 181/405 84/314 43/273
        202/422 106/335 204/424 194/418 83/313 149/378""",
}

# (part, side, 5): the landmarks that stand for the brows, the eyes and the mouth.
PART_POINTS = np.array(
    [
        [[70, 63, 105, 66, 107], [300, 293, 334, 296, 336]],
        [[33, 159, 145, 133, 468], [263, 386, 374, 362, 473]],
        [[61, 39, 181, 13, 17], [291, 269, 405, 14, 0]],
    ]
)


def _parse_members() -> tuple[dict[int, int], dict[int, int]]:
    """Each listed landmark's mirror image, and its zone."""
    mirror_of: dict[int, int] = {}
    zone_of = {}
    for face_zone, entries in _ZONE_MEMBERS.items():
        for entry in entries.split():
            points = [int(point) for point in entry.split("/")]
            mirror_of.update(zip(points, reversed(points), strict=True))
            zone_of.update(dict.fromkeys(points, face_zone))
    return mirror_of, zone_of


_MIRROR_OF, _ZONE_OF = _parse_members()


def both_sides(points: Sequence[Any]) -> NDArray[np.int64]:
    """A table of landmarks for the right side, stacked on its mirror image: (2, ...)."""
    right = np.array(points, np.int64)
    left = [_MIRROR_OF[point] for point in right.ravel().tolist()]
    return np.stack([right, np.reshape(left, right.shape)])


def zone(point: int) -> int:
    """The zone of the face that a landmark lies in: `BROWS`, `EYES`, `CHEEKS` or `MOUTH`."""
    return _ZONE_OF[point]
