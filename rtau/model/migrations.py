"""Reading what earlier releases stored. The rest of rtau knows only today's form.

Version 1 (release 0.1): a model names one feature set for the whole file, and has a gauge but no auxiliary heads. Its
    card lists the training subjects by name. A profile holds features of `face-1`.
Version 2 (release 0.2): a model keeps the count and the standard deviation of each output's labels beside its anchor.
    A profile holds features of `face-2`. Today's are still written in this version, but name `face-3`.
Version 3 (release 0.3): models are still written in this version. Those of 0.3 read `face-1` or `face-2`. Up to
    0.4, a head group of one output kept its labels' moments too, which nothing reads any more.

`tests/data` has a file of each. Headers use the keys that `model_file` describes.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rtau.face.feature_sets import FACE_1, FACE_2
from rtau.face.patches import PATCH_UNITS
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
    for head_group in header["blocks"]:
        head_group["arrays"].pop("label_anchor", None)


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
    """A profile's frames as features of `face-3`, for a model whose base model has this `backbone`.

    What an older profile lacks is guessed from what it has. The guesses serve this backbone alone, which is why a
    profile cannot be upgraded once and for all when it is loaded.
    """
    assert backbone  # `Model` checks that auxiliary heads come with one, on `face-2` or later
    features = profile.features
    if profile.feature_set == FACE_1.name:
        features = np.hstack([features.reshape(len(features), -1), _guessed_activations(features, backbone)])
    if profile.feature_set in (FACE_1.name, FACE_2.name):
        features = np.hstack([features, _guessed_patch_units(features, backbone)])
    return features.astype(np.float32)


def _guessed_activations(sides: Floats, backbone: Backbone) -> Floats:
    """The least activations that give the whole units the sums that `stand_in` guesses from [side units, 1]."""
    stand_in = np.asarray(backbone.stand_in)
    (whole_weights, whole_bias), _ = backbone.whole_and_joint_layers
    side_units = backbone.side_units(sides).mean(axis=1)
    guessed_sums = side_units @ stand_in[:, :-1].T + stand_in[:, -1]
    weights = whole_weights.astype(np.float64)
    multipliers = np.linalg.lstsq(weights @ weights.T, (guessed_sums - whole_bias).T)[0]
    return multipliers.T @ weights


def _guessed_patch_units(features: Floats, backbone: Backbone) -> Floats:
    """What `patch_stand_in` guesses from [own units, 1]. A backbone that has none does not read them."""
    if backbone.patch_stand_in is None:
        return np.zeros((len(features), PATCH_UNITS))
    stand_in = np.asarray(backbone.patch_stand_in)
    return backbone.own_units(features) @ stand_in[:, :-1].T + stand_in[:, -1]
