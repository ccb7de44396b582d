"""The faces in one frame that is taken out of its video."""

from dataclasses import replace

from rtau.face.feature_sets import CURRENT_FEATURES
from rtau.results import Frame
from rtau.tracking.observer import Observation, Observer

RIVAL_SHARE = 0.5  # of the largest face's width. With another face this large, nothing says which of them is meant
LARGE_SHARE = 1 / 6  # of the picture's longer side. A look at the whole picture finds any rival of a face this wide


class FrameInspector(Observer):
    """Finds the two largest faces of any frame, without regard to the frames before it."""

    def __init__(self, color: str = "bgr") -> None:
        super().__init__([CURRENT_FEATURES.name], max_faces=2, color=color)

    def faces(self, frame: Frame) -> list[Observation]:
        """The largest first."""
        return self.observe(_on_its_own(frame)).faces


class QuickInspector(FrameInspector):
    """For many frames. It does not search for a small face beside a large one, which is most of the cost."""

    def __init__(self) -> None:
        super().__init__()
        self._one_face = Observer([CURRENT_FEATURES.name])

    def faces(self, frame: Frame) -> list[Observation]:
        observed = self._one_face.observe(_on_its_own(frame))
        if not observed.faces:
            return []
        is_large = observed.faces[0].box.width >= LARGE_SHARE * max(observed.size)
        if is_large and not observed.selection.others_seen:
            return observed.faces
        return super().faces(frame)

    def close(self) -> None:
        self._one_face.close()
        super().close()


def _on_its_own(frame: Frame) -> Frame:
    """Named as a separate image is, so that it is not followed from the frame before."""
    return replace(frame, source=frame.source or "frame")


def is_ambiguous(faces: list[Observation]) -> bool:
    """Whether `FrameInspector.faces` holds two of a like size."""
    return len(faces) > 1 and faces[1].box.width >= RIVAL_SHARE * faces[0].box.width
