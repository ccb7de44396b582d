"""The faces in one frame that is taken out of its video."""

from dataclasses import replace

from rtau.face.feature_sets import CURRENT_FEATURES
from rtau.results import Frame
from rtau.tracking.observer import Observation, Observer

RIVAL_SHARE = 0.5  # of the largest face's width. With another face this large, nothing says which of them is meant


class FrameInspector(Observer):
    """Finds the two largest faces of any frame, without regard to the frames before it."""

    def __init__(self, color: str = "bgr") -> None:
        super().__init__([CURRENT_FEATURES.name], max_faces=2, color=color)

    def faces(self, frame: Frame) -> list[Observation]:
        """The largest first."""
        return self.observe(replace(frame, source=frame.source or "frame")).faces


def is_ambiguous(faces: list[Observation]) -> bool:
    """Whether `FrameInspector.faces` holds two of a like size."""
    return len(faces) > 1 and faces[1].box.width >= RIVAL_SHARE * faces[0].box.width
