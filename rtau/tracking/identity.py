"""An identity: what is remembered of one person in order to know them again."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from rtau.face.region import Region
from rtau.results import Floats
from rtau.tracking.embedding import is_clear
from rtau.tracking.verifier import default_verifier

LARGER = 1.3  # a face is plainly larger than another from this ratio of their sides
_SAME_PLACE_SIDES = 0.4  # as a `Region.distance`
_MAX_EMBEDDINGS = 8
_PERMANENT_EMBEDDINGS = 3  # the first stay, and the others are renewed
_NOTHING_NEW_LOG_ODDS = 12  # an embedding that matches this well adds nothing to those kept


@dataclass(eq=False)
class Identity:
    """One person in one video. Times are in seconds on the observer's clock."""

    region: Region  # where they were last seen
    last_seen: float
    first_seen: float
    first_seen_clearly: float = math.inf
    embeddings: list[Floats] = field(default_factory=list, repr=False)  # only clear ones, if there are any
    times_recognised: int = 0
    has_returned: bool = False  # they were recognised after an absence
    id: int | None = None  # None until they are read
    neutral_id: int | None = None  # their id in the part of the video that gave the neutral, if they were in it
    seen_with: set["Identity"] = field(default_factory=set, repr=False)  # who was in view together with them
    is_static: bool = False  # a picture of a face, which gave way to a live one

    @property
    def rank(self) -> float:
        """The lower has the better claim to be read. It is infinite for one who has no claim."""
        if self.id is None or self.is_static:
            return math.inf
        return self.id

    @property
    def is_expected(self) -> bool:
        """Whether they are known from another reading of the video, and are yet to be seen in this one."""
        return self.last_seen == -math.inf

    @property
    def was_seen_clearly(self) -> bool:
        return self.first_seen_clearly < math.inf

    def as_expected(self) -> "Identity":
        """A copy for another reading of the video, in which they are yet to be seen."""
        return replace(
            self,
            last_seen=-math.inf,
            first_seen=-math.inf,
            first_seen_clearly=-math.inf if self.was_seen_clearly else math.inf,
            embeddings=list(self.embeddings),
            has_returned=False,
            seen_with=set(),
        )

    def was_at(self, region: Region) -> bool:
        """Whether they were last seen in about that place, at about that size."""
        is_near = region.distance(self.region) < _SAME_PLACE_SIDES
        return is_near and 1 / LARGER < region.side / self.region.side < LARGER

    def log_odds(self, embedding: Floats) -> float:
        """The log odds that the embedding shows them, by the one of theirs that it matches best."""
        if not self.embeddings:
            return -math.inf
        return float(default_verifier().log_odds(embedding, np.array(self.embeddings)).max())

    def learn(self, embedding: Floats, time: float, log_odds: float = 0.0) -> None:
        """Take in an embedding that is known to be theirs, and which matched them with `log_odds`."""
        self.times_recognised += 1
        clear = is_clear(embedding)
        if clear and not self.was_seen_clearly:
            self.embeddings = [embedding]
            self.first_seen_clearly = time
        elif clear == self.was_seen_clearly and log_odds < _NOTHING_NEW_LOG_ODDS:
            self.embeddings.append(embedding)
            if len(self.embeddings) > _MAX_EMBEDDINGS:
                del self.embeddings[_PERMANENT_EMBEDDINGS]
