import pytest

import rtau
from rtau.assets import NETWORKS
from rtau.face.observer import Observer
from rtau.face.recipes import RECIPES
from rtau.files import sha256


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_the_networks_that_ship_are_those_that_a_recipe_names(recipe):
    assert {file: sha256(NETWORKS / file) for file in recipe.networks} == recipe.networks != {}


def test_one_observation_holds_the_features_of_every_recipe_asked_for(pictures):
    with Observer(RECIPES) as observer:
        [face] = observer.observe(rtau.Frame(pictures["smile"], 0.0, 1)).faces
    assert {name: each.shape for name, each in face.features.items()} == {r.name: r.shape for r in RECIPES.values()}
