"""The learners' settings. `docs/method.md` has the objectives that they weigh."""

import math
from dataclasses import dataclass, fields
from numbers import Integral, Real
from typing import Any

from rtau.errors import SettingError


@dataclass(frozen=True)
class BasisSettings:
    """KJRE's ADMM. Weights are per frame, so they carry over between data sets. A weight of 0 drops its term."""

    size: int = 100  # K; capped at the rank of the frames
    label: float = 1e-4
    sparsity: float = 1e-3
    score_smooth: float = 1e-6
    code_smooth: float = 1e-3
    ridge: float = 0.02
    rho_codes: float = 1.0
    rho_rank: float = 1e-5  # 0 drops the ranking constraint
    rho_nonneg: float = 1e-7  # 0 drops the non-negativity constraint
    solver: str = "exact"  # for the unlabelled codes; "gradient" is the paper's single step
    min_sweeps: int = 5
    max_sweeps: int = 30
    tolerance: float = 1e-3

    def __post_init__(self) -> None:
        _check(self, positive=("size", "rho_codes", "max_sweeps"), solver=("exact", "gradient"))


@dataclass(frozen=True)
class HeadSettings:
    """The head. A weight of 0 drops its term. The censored loss goes with nonneg=0 and gain=False."""

    loss: str = "squared"  # "censored": a label of 0 penalises only a positive score
    ridge: float = 0.02
    rank: float = 600.0
    smooth: float = 10.0
    nonneg: float = 200.0
    gain: bool = True  # stretch the scores back to the labels' range at the end

    def __post_init__(self) -> None:
        _check(self, positive=(), loss=("squared", "censored"))


@dataclass(frozen=True)
class OsvrSettings:
    """OSVR and its ADMM."""

    loss: str = "l2"
    label: float = 100.0  # γ1
    order: float = 1.0  # γ2
    epsilon: float = 0.1
    margin: float = 0.1  # the rise asked of every ordered pair; the paper's 1 is too steep for a 0-5 scale
    max_steps: int = 300
    tolerance: float = 1e-4

    def __post_init__(self) -> None:
        _check(self, positive=("label", "max_steps"), loss=("l1", "l2"))


def _check(settings: Any, positive: tuple[str, ...], **choices: tuple[str, ...]) -> None:
    for field in fields(settings):
        name, value = field.name, getattr(settings, field.name)
        if name in choices and value not in choices[name]:
            raise SettingError(f"{name} is {value!r}, but it must be {' or '.join(choices[name])}")
        if field.type is int and not isinstance(value, Integral):
            raise SettingError(f"{name} is {value!r}, but it must be a whole number")
        if field.type in (int, float) and not (isinstance(value, Real) and 0 <= float(value) < math.inf):
            raise SettingError(f"{name} is {value!r}, but it must be a finite number that is not negative")
        if name in positive and value == 0:
            raise SettingError(f"{name} is 0, but it must be above 0")
