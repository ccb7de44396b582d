"""What the page will not take as a resting face."""

from rtau.adaptation.rest import judge_rest
from rtau.errors import BaselineError
from rtau.model.frozen import Model
from rtau.model.predictor import Predictor
from rtau.model.profile import Profile


def refuse_smile(model: Model, profile: Profile) -> None:
    """Raise `BaselineError` for a broad smile.

    The estimator lets pass a smile that lasts from first to last, as it has no calmer moment to compare it with. On
    the page, trying again takes one click.
    """
    verdict = judge_rest(model.names, Predictor(model).resting(profile))
    if "AU12" in verdict.strong:
        raise BaselineError(f"the face is smiling, not at rest: AU12 reads {verdict.strong['AU12']:.1f}")
