"""Making sure that labels are never scored against, or learnt from, another person's face."""

import logging
from collections.abc import Sequence

import numpy as np

from rtau.datasets.footage import Footage
from rtau.errors import InputError
from rtau.files.media import is_image
from rtau.tracking.single_frame import is_ambiguous
from rtau.training.tracks import FootageTracker

log = logging.getLogger(__name__)

INSPECTED_FRAMES = 3  # of each video, spread over its labelled frames
_ADVICE = "say whose labels these are in a column roi: left, right, top, bottom or X,Y,W,H"


class FaceCheck:
    """Looks for a second face in each labelled video and photograph. Call `warn` after the last."""

    def __init__(self, tracker: FootageTracker) -> None:
        self._tracker = tracker
        self._with_smaller_face: list[str] = []
        self._left_out: list[str] = []

    def ambiguous_frames(self, footage: Footage, numbers: Sequence[int], place: str) -> set[int]:
        """Which of the labelled frames `numbers` are photographs with two faces of a like size.

        Raises:
            InputError: it is a video in which they mostly show two. `place` is its first row, for the message.
        """
        is_photographs = footage.video.is_dir() or is_image(footage.video)
        ordered = sorted(numbers)
        spread = np.linspace(0, len(ordered) - 1, INSPECTED_FRAMES).astype(int)
        inspected = ordered if is_photographs else [ordered[index] for index in spread]
        faces_by_frame = dict(self._tracker.faces_in(footage, inspected))
        ambiguous = {number for number, faces in faces_by_frame.items() if is_ambiguous(faces)}
        if is_photographs:
            self._left_out += [place] * len(ambiguous)
            return ambiguous

        if len(ambiguous) > len(faces_by_frame) / 2:
            raise InputError(f"{place}: {footage} shows more than one face; {_ADVICE}")
        if any(len(faces) > 1 for faces in faces_by_frame.values()):
            self._with_smaller_face.append(f"{place}: {footage}")
        return set()

    def warn(self) -> None:
        if self._left_out:
            found = f"{len(self._left_out)} of the photographs show two faces of a like size, and are left out"
            log.warning("%s (the first is on %s); %s", found, self._left_out[0], _ADVICE)
        if self._with_smaller_face:
            others = len(self._with_smaller_face) - 1
            more = f", as do {others} more videos" if others else ""
            found = f"{self._with_smaller_face[0]} also shows another face{more}"
            log.warning("%s. The largest is read; if that is wrong, %s", found, _ADVICE)
