"""Which model reads each person, once it has been refitted to them.

    Refit         fixed models: those that `preview_refit` made from a whole recording, or none at all
    LiveRefit     models that are refitted again and again while the frames arrive

This module is light. The other two bring SciPy, which is slow to import.
"""

from collections.abc import Mapping

from rtau.adaptation.scoring import ScoredFace
from rtau.model.frozen import Model
from rtau.model.predictor import Predictor
from rtau.tracking.observer import ObservedFrame


class Refit:
    """A refitted predictor for each of some face ids. These never change; a `LiveRefit`'s do.

    For each frame call `begin_frame`, and then `predictor_for` and `add` for each face.

    Attributes:
        model: as it was last refitted to the person with the lowest id. Any thread may read it.
    """

    def __init__(self, predictors: Mapping[int, Predictor] | None = None) -> None:
        self._predictors = dict(predictors or {})
        self._changed_ids = set(self._predictors)  # their next reading is the first by another predictor
        self.model: Model | None = None
        if self._predictors:
            self.model = self._predictors[min(self._predictors)].model

    def begin_frame(self, frame: ObservedFrame) -> None:
        """A frame has arrived, with or without faces."""

    def predictor_for(self, face_id: int) -> Predictor | None:
        """None if the frozen model is to read them."""
        return self._predictors.get(face_id)

    def add(self, frame: ObservedFrame, face: ScoredFace) -> bool:
        """Take one face of the frame. True if this is the person's first reading by another predictor."""
        if face.observation.id not in self._changed_ids:
            return False
        self._changed_ids.remove(face.observation.id)
        return True

    def finish(self) -> None:
        """The video has ended."""

    def close(self) -> None:
        """Let go of any thread."""
