import pytest

import rtau
from rtau.assets import NETWORKS
from rtau.face.feature_sets import FEATURE_SETS
from rtau.files.atomic import sha256
from rtau.tracking.observer import Observer


@pytest.mark.parametrize("feature_set", FEATURE_SETS.values(), ids=FEATURE_SETS)
def test_the_networks_that_ship_are_those_that_a_recipe_names(feature_set):
    assert {file: sha256(NETWORKS / file) for file in feature_set.networks} == feature_set.networks != {}


def test_one_observation_holds_the_features_of_every_recipe_asked_for(pictures):
    with Observer(FEATURE_SETS) as observer:
        [face] = observer.observe(rtau.Frame(pictures["smile"], 0.0, 1)).faces
    assert {name: each.shape for name, each in face.features.items()} == {
        r.name: r.shape for r in FEATURE_SETS.values()
    }
