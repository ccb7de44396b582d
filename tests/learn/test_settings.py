import pytest

from rtau.errors import SettingError
from rtau.learn.settings import BasisSettings, HeadSettings, OsvrSettings


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (BasisSettings, "size", 0),
        (BasisSettings, "size", 2.5),
        (BasisSettings, "solver", "newton"),
        (BasisSettings, "sparsity", float("nan")),
        (HeadSettings, "ridge", -1),
        (HeadSettings, "rank", "600"),
        (HeadSettings, "loss", "l1"),
        (OsvrSettings, "margin", float("inf")),
        (OsvrSettings, "max_steps", 0),
    ],
)
def test_a_bad_setting_is_named(kind, name, value):
    with pytest.raises(SettingError, match=f"{name} .*{value!r}"):
        kind(**{name: value})
