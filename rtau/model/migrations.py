"""Reading what earlier releases stored. The rest of rtau knows only today's form.

Version 1 (release 0.1): a model names one feature set for the whole file, and has a gauge but no auxiliary heads. Its
    card lists the training subjects by name. A profile holds features of `face-1`.
Version 2 (release 0.2): a model keeps the count and the standard deviation of each output's labels beside its anchor.
    Profiles are still written in this version.
Version 3: today's models.

`tests/data` has a file of each. Headers use the keys that `model_file` describes.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rtau.face.feature_sets import FACE_2
from rtau.model.archive import FEATURE_SET_KEY, Header
from rtau.model.backbone import Backbone
from rtau.model.profile import Profile
from rtau.results import Floats


def upgrade_model_header(header: Header) -> None:
    """Bring a model's header to today's version, in place. Arrays that it no longer lists are never looked at."""
    if header["format_version"] < 2:
        _model_1_to_2(header)
    if header["format_version"] < 3:
        _model_2_to_3(header)


def _model_1_to_2(header: Header) -> None:
    for head_group in header["blocks"]:
        head_group[FEATURE_SET_KEY] = header[FEATURE_SET_KEY]
    # The auxiliary heads took over the gauge's work. A model that has none borrows the default model's.
    header.pop("gauge", None)
    header["aids"] = None


def _model_2_to_3(header: Header) -> None:
    for head_group in header["blocks"]:
        head_group["arrays"].pop("label_counts", None)
        head_group["arrays"].pop("label_sd", None)


def subject_count(training_record: Mapping[str, Any]) -> int:
    """How many subjects a card's "training" part tells of.

    A card is public, so it is not rewritten on loading: `rtau evaluate` needs the names that version 1 lists.
    """
    subjects = training_record["subjects"]
    return len(subjects) if isinstance(subjects, list) else subjects


def current_features(profile: Profile, backbone: Backbone | None) -> Floats:
    """A profile's frames as features of `face-2`, for a model whose base model has this `backbone`.

    A profile of version 1 lacks the landmark network's activations. The backbone's `stand_in` guesses the whole units'
    sums from [side units, 1], and the activations are taken to be the least that give those sums. They serve this
    backbone alone, which is why a profile cannot be upgraded once and for all when it is loaded.
    """
    if profile.feature_set == FACE_2.name:
        return profile.features
    assert backbone and backbone.stand_in is not None  # `Model` checks that auxiliary heads come with such a backbone
    (whole_weights, whole_bias), _ = backbone.whole_and_joint_layers
    side_units = backbone.side_units(profile.features).mean(axis=1)
    guessed_sums = side_units @ backbone.stand_in[:, :-1].T + backbone.stand_in[:, -1]
    weights = whole_weights.astype(np.float64)
    multipliers = np.linalg.lstsq(weights @ weights.T, (guessed_sums - whole_bias).T)[0]
    activations = multipliers.T @ weights
    side_features = profile.features.reshape(len(profile.features), -1)
    return np.hstack([side_features, activations], dtype=np.float32)
