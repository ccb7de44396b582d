"""What is remembered of a face in order to know it again."""

import math
from dataclasses import dataclass, field

import numpy as np

from rtau.face.region import Region
from rtau.results import Floats
from rtau.tracking.embedding import is_clear, likeness
from rtau.tracking.face_tracker import LARGER

_KEPT, _KEPT_FOR_GOOD = 8, 3  # signatures of one person; the first stay, and the others are renewed
_NOTHING_NEW = 12  # log odds from which a signature adds nothing to those kept
_SAME_PLACE = 0.4  # as a `distance`


@dataclass(eq=False)
class Identity:
    place: Region  # where they were last seen ...
    seen: float  # ... and when
    met: float  # when they were first seen ...
    cleared: float = math.inf  # ... and first seen clearly
    signatures: list[Floats] = field(default_factory=list, repr=False)  # only clear ones, if there are any
    checks: int = 0  # how often they were recognised
    id: int | None = None  # None until they are read
    neutral_id: int | None = None  # their id in the baseline, if they were in one
    beside: set["Identity"] = field(default_factory=set, repr=False)  # who was in view together with them
    is_static: bool = False  # a picture of a face, which gave up its seat to a live one

    @property
    def rank(self) -> float:
        """The lower has the better claim to be read."""
        return math.inf if self.id is None or self.is_static else self.id

    @property
    def awaited(self) -> bool:
        """They were in a baseline, and are yet to be seen."""
        return self.seen == -math.inf

    def was_at(self, region: Region) -> bool:
        return region.distance(self.place) < _SAME_PLACE and 1 / LARGER < region.side / self.place.side < LARGER

    def odds(self, signature: Floats) -> float:
        """The log odds that it is theirs."""
        return float(likeness().odds(signature, np.array(self.signatures)).max())

    def hard_to_tell(self, signature: Floats) -> bool:
        return self.cleared == math.inf or not is_clear(signature)

    def learn(self, signature: Floats, time: float, odds: float = 0.0) -> None:
        self.checks += 1
        clear, cleared = is_clear(signature), self.cleared < math.inf
        if clear and not cleared:
            self.signatures, self.cleared = [signature], time
        elif odds < _NOTHING_NEW and clear == cleared:
            self.signatures.append(signature)
            if len(self.signatures) > _KEPT:
                del self.signatures[_KEPT_FOR_GOOD]
