"""A person's resting face."""

import hashlib
from dataclasses import dataclass

from rtau.face.feature_sets import FACE_1, FEATURE_SETS
from rtau.files import PathLike
from rtau.model import archive
from rtau.model.part import Part
from rtau.results import Floats

MAX_FRAMES = 64


@dataclass(frozen=True, eq=False, repr=False)
class Profile(Part):
    """A person's resting face. It holds features, not scores, so it works with any model. It holds no picture."""

    features: Floats  # (frames, *Recipe.shape)
    feature_set: str = FACE_1.name

    def __repr__(self) -> str:
        return f"<rtau.Profile: {len(self.features)} frames>"

    @property
    def hash(self) -> str:
        return hashlib.sha256(self.features.data).hexdigest()

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        archive.save(path, self.packed(), overwrite)

    def packed(self) -> bytes:
        """The content of its file."""
        return archive.pack("neutral profile", self.feature_set, {}, self.arrays())

    @classmethod
    def load(cls, path: PathLike) -> "Profile":
        with archive.unpack(path, "neutral profile") as (header, arrays):
            profile = cls(arrays["features"], header["recipe"])
            profile.expect(features=(min(len(profile.features), MAX_FRAMES), *FEATURE_SETS[profile.feature_set].shape))
        return profile
