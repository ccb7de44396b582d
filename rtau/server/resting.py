"""What the page will not take as a resting face."""

from rtau.errors import BaselineError
from rtau.model.frozen import Model
from rtau.model.predictor import Predictor
from rtau.model.profile import Profile

_BROAD_SMILE = 2.5  # of AU12


def refuse_smile(model: Model, profile: Profile) -> None:
    """The estimator judges a face against its calmer moments, so it lets pass a smile that lasts from first to last."""
    predictor = Predictor(model)
    scores = dict(zip(predictor.names, predictor.resting(profile), strict=False))
    if (smile := min(scores.get("AU12", 0), 5)) > _BROAD_SMILE:
        raise BaselineError(f"the face is smiling, not at rest: AU12 reads {smile:.1f}")
