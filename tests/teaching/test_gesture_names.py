from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from rtau.channels import OPTIONS
from rtau.errors import SettingError
from rtau.face.features import FEATURES
from rtau.limits import MAX_OUTPUTS
from rtau.model.head_group import HeadGroup
from rtau.results import AUS, Run
from rtau.tables.columns import Columns
from rtau.teaching.gesture_names import check_name

ORDINARY_NAMES = st.from_regex(r"[^\W_]([^\W_]|[ =+.-]){0,18}[^\W_]", fullmatch=True)


def folded_columns(names):
    return {column.casefold() for column in Columns(Run(names, "", include=OPTIONS)).kinds}


@pytest.fixture(scope="module")
def full_model(base):
    """With as many outputs as a model may have."""
    names = tuple(f"g{number}" for number in range(MAX_OUTPUTS - len(base.names)))
    zeros = np.zeros(len(names))
    weights = np.zeros((len(names), FEATURES))
    gestures = HeadGroup(names, "mean", np.zeros(FEATURES), np.ones(FEATURES), weights, bias=zeros, rest=zeros)
    return replace(base, head_groups=(*base.head_groups, gestures))


@pytest.mark.parametrize(
    "name", ["", " ", "a\nb", "\x1b[2J", "x" * 101, "AU12_left", "au45_BLINK", "x_r", "x_c", "x@1", 7]
)
def test_a_name_that_would_clash_or_break_a_line_is_refused(name, base):
    with pytest.raises(SettingError):
        check_name(name, base)


@given(ORDINARY_NAMES | st.sampled_from(["frame", "=1+1", "au18"]))
def test_any_ordinary_name_adds_two_columns_of_its_own(base, text):
    name = check_name(text, base)
    assume(name not in AUS)
    added = folded_columns((*AUS, name)) - folded_columns(AUS)
    assert added == {f"{name.casefold()}_r", f"{name.casefold()}_c"}


@given(ORDINARY_NAMES | st.just("au18"))
def test_a_checked_name_is_not_changed_again(base, text):
    name = check_name(text, base)
    assert check_name(name, base) == name


@given(st.sampled_from(["AU12", "au12", "AU 12", "Au_012", "AU12_r"]), st.text(" \t", max_size=3))
def test_any_spelling_of_an_au_is_that_au(base, spelling, spaces):
    assert check_name(spaces + spelling + spaces, base) == "AU12"


def test_a_full_model_takes_no_new_gesture(full_model):
    with pytest.raises(SettingError, match=str(MAX_OUTPUTS)):
        check_name("another", full_model)


def test_a_full_model_can_be_taught_a_gesture_again(full_model):
    assert check_name("g0", full_model) == "g0"
