import numpy as np
import pytest

from rtau.view import fonts
from rtau.view.paint import render_text


@pytest.mark.parametrize("pair", [("щ", "ж"), ("é", "è"), ("頬", "眉")])
def test_names_in_other_scripts_are_drawn_as_letters_not_boxes(pair):
    if not fonts.has_letter(fonts.font_for(pair[0]), pair[0]):
        pytest.skip("no installed font has this script")
    assert not np.array_equal(*map(render_text, pair))


def test_a_long_name_is_cut_to_its_room():
    assert 150 < render_text("W" * 100, max_width=180).shape[1] <= 181
