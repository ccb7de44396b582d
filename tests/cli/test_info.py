from dataclasses import replace
from pathlib import Path

from click.testing import CliRunner

import rtau
from rtau.cli import main
from rtau.cli.card import card_text

ROOT = Path(__file__).parents[2]


def info(*arguments):
    return CliRunner().invoke(main, ["info", *map(str, arguments)])


def test_the_default_model_states_its_accuracy_its_weaknesses_and_its_labels():
    text = " ".join(info().output.split())
    for wanted in (f"rtau {rtau.__version__}", "Cameras:", "AU14 dimpler", "East Asian", "model-labelled", "Weak AUs"):
        assert wanted in text


def test_the_card_in_the_models_folder_is_that_of_the_shipped_model():
    assert card_text(rtau.Model.load()) in (ROOT / "models" / "README.md").read_text(encoding="utf-8")
    assert rtau.Model.load(ROOT / "models" / "default.npz").hash == rtau.Model.load().hash


def test_a_taught_model_says_how_well_it_learnt():
    assert "repetitions were recognised" in info(ROOT / "tests" / "data" / "taught_v1.npz").output


def test_an_odd_card_is_shown_as_text(tmp_path):
    card = {"accuracy": 3, "taught": [None], "notes": ["\x1b[2Jwiped"], "mine": {"a": 1}}
    replace(rtau.Model.load(ROOT / "tests" / "data" / "model_v1.npz"), card=card).save(tmp_path / "odd.npz")
    assert "accuracy: 3\n\ntaught: [null]\n\n\\x1b[2Jwiped\n\nmine: " in info(tmp_path / "odd.npz").output


def test_a_damaged_model_gets_one_line():
    result = info(__file__)
    assert (result.exit_code, len(result.output.splitlines())) == (1, 1)
    assert "is not an rtau model" in result.output
