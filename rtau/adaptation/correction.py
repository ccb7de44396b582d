"""How a profile corrects a person's scores."""

import numpy as np

from rtau.adaptation.visible import hidden_in, needs_any, visible_scores
from rtau.model.predictor import Predictor
from rtau.model.profile import Profile
from rtau.results import Floats

SHARE_REMOVED = 0.5  # of a person's departure from the ordinary resting face; all of it would overshoot
MAX_RESTING_SCORE = -0.25  # more is removed to bring their resting score this low, where its jitter reads 0
# A movement that reads the first, and at least the second above rest, is plain and needs no correction.
PLAIN_SCORE = 2.0
MIN_FADE_SCORE = 1.5
_SHUT_EYES_SCORE = 3.5  # eyes that read more at rest were shut or lowered, and say nothing of how they are when open


class Correction:
    """Shifts one person's unclipped scores: fully at rest, and less and less as a movement grows plain.

    An output whose part of the face is hidden in the profile is left as it is.

    Attributes:
        visible_resting: (outputs,) the profile's own scores, with NaN for those outputs.
    """

    def __init__(self, predictor: Predictor, profile: Profile) -> None:
        self.predictor = predictor
        output_count = len(predictor.names)  # after these come the differences between the sides
        resting = predictor.resting(profile)

        shift = SHARE_REMOVED * (predictor.rest - resting)
        shift[:output_count] = np.minimum(shift, MAX_RESTING_SCORE - resting)[:output_count]
        if "AU45" in predictor.names:
            eye_closure = predictor.names.index("AU45")
            if resting[eye_closure] > _SHUT_EYES_SCORE:
                shift[eye_closure] = 0
        hidden = hidden_in(profile, predictor)
        shift[needs_any(predictor.model, (*predictor.names, *predictor.sided), hidden)] = 0

        fade = np.maximum(PLAIN_SCORE - resting, MIN_FADE_SCORE)  # the rise above rest at which no shift is left
        fade[output_count:] = np.inf

        self.visible_resting = visible_scores(predictor.model, resting, hidden)
        self._resting = resting
        self._shift = shift
        self._fade = fade

    def apply(self, scores: Floats) -> None:
        """Correct an array that begins with `Prediction.scores`, in place."""
        corrected = scores[: len(self._resting)]
        rise = np.maximum(corrected - self._resting, 0)
        corrected += self._shift * (1 - np.minimum(rise / self._fade, 1))
