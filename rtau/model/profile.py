"""`Profile`: a person's resting face."""

import hashlib
from dataclasses import dataclass

from rtau.face.feature_sets import CURRENT_FEATURES, FEATURE_SETS
from rtau.files import PathLike
from rtau.model import archive
from rtau.model.archive import FEATURE_SET_KEY, ArchiveFormat
from rtau.model.part import Part
from rtau.results import Floats

PROFILE_FORMAT = ArchiveFormat("neutral profile", version=2)
MAX_FRAMES = 64


@dataclass(frozen=True, eq=False, repr=False)
class Profile(Part):
    """A person's resting face, with which their readings are calibrated.

    It holds the features of a few frames, which are biometric data. They are not scores, so a profile works with any
    model. Get one from `rtau calibrate`, `Estimator.neutral` or `Profile.load`, and pass it as the `neutral` of an
    `Estimator` or of `rtau.process`. Only `hash`, `load` and `save` are public.

    Examples:
        >>> profile = rtau.Profile.load("me.npz")
        >>> table = rtau.process("talk.mp4", neutral=profile)
    """

    features: Floats  # (frames, *FeatureSet.shape)
    feature_set: str = CURRENT_FEATURES.name

    def __repr__(self) -> str:
        return f"<rtau.Profile: {len(self.features)} frames>"

    @property
    def hash(self) -> str:
        """The SHA-256 of its features, in hexadecimal."""
        return hashlib.sha256(self.features.data).hexdigest()

    @classmethod
    def load(cls, path: PathLike) -> "Profile":
        """Read a profile that this or an earlier release wrote.

        Args:
            path: an `.npz` file.

        Returns:
            The profile.

        Raises:
            ModelError: the file cannot be read, is damaged, is not a profile, or is from a newer release.

        Examples:
            >>> profile = rtau.Profile.load("me.npz")
        """
        with archive.unpack(path, PROFILE_FORMAT) as (header, arrays):
            profile = cls(arrays["features"], header[FEATURE_SET_KEY])
            allowed_frames = min(len(profile.features), MAX_FRAMES)
            profile.expect(features=(allowed_frames, *FEATURE_SETS[profile.feature_set].shape))
        return profile

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the profile to a file, whole or not at all. A file that holds this very profile is left as it is.

        Args:
            path: the file, which by custom ends in `.npz`.
            overwrite: replace whatever is there.

        Raises:
            OutputError: the file exists and holds something else, or cannot be written.

        Examples:
            >>> estimator.neutral.save("me.npz")
        """
        archive.save(path, self.packed(), overwrite)

    def packed(self) -> bytes:
        """The content of the file that `save` writes."""
        return archive.pack(PROFILE_FORMAT, self.feature_set, {}, self.arrays())
