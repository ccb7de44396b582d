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
    label: float = 1e-4  # λ0: the scores fit the labels
    sparsity: float = 1e-3  # λ1: whole basis vectors switch off
    score_smooth: float = 1e-6  # λ2: scores change slowly along a segment
    code_smooth: float = 1e-3  # λ3: and so do codes
    ridge: float = 0.02  # λw, as a multiple of λ0
    rho_codes: float = 1.0  # ρ1: the ADMM's penalty on Φ - C
    rho_rank: float = 1e-5  # ρ2; 0 drops the ranking constraint
    rho_nonneg: float = 1e-7  # ρ3; 0 drops the non-negativity constraint
    solver: str = "exact"  # for the unlabelled codes; "gradient" is the paper's single step
    min_sweeps: int = 5
    max_sweeps: int = 30
    tolerance: float = 1e-3  # of the objective's change and of ‖Φ - C‖, both relative

    def __post_init__(self) -> None:
        _check(self, positive=("size", "rho_codes", "max_sweeps"), choices={"solver": ("exact", "gradient")})


@dataclass(frozen=True)
class HeadSettings:
    """The head. A weight of 0 drops its term. The censored loss goes with nonneg=0 and gain=False."""

    loss: str = "squared"  # "censored": a label of 0 penalises only a positive score
    ridge: float = 0.02  # on the weights
    rank: float = 600.0  # on scores that fall along a segment
    smooth: float = 10.0  # on changes between neighbours in a segment
    nonneg: float = 200.0  # on negative scores
    gain: bool = True  # stretch the scores back to the labels' range at the end

    def __post_init__(self) -> None:
        _check(self, positive=(), choices={"loss": ("squared", "censored")})


@dataclass(frozen=True)
class OsvrSettings:
    """OSVR and its ADMM."""

    loss: str = "l2"
    label: float = 100.0  # γ1: the price of an error beyond `epsilon`
    order: float = 1.0  # γ2: the price of a pair that rises by less than `margin`
    epsilon: float = 0.1
    margin: float = 0.1  # the rise asked of every ordered pair; the paper's 1 is too steep for a 0-5 scale
    max_steps: int = 300
    tolerance: float = 1e-4

    def __post_init__(self) -> None:
        _check(self, positive=("label", "max_steps"), choices={"loss": ("l1", "l2")})


def _check(settings: Any, positive: tuple[str, ...], choices: dict[str, tuple[str, ...]]) -> None:
    """Refuse a field that is not among its `choices`, a number that is unusable, or a 0 where it must be `positive`."""
    for field in fields(settings):
        name = field.name
        value = getattr(settings, name)
        if name in choices and value not in choices[name]:
            raise SettingError(f"{name} is {value!r}, but it must be {' or '.join(choices[name])}")
        if field.type is int and not isinstance(value, Integral):
            raise SettingError(f"{name} is {value!r}, but it must be a whole number")
        is_usable_number = isinstance(value, Real) and 0 <= float(value) < math.inf
        if field.type in (int, float) and not is_usable_number:
            raise SettingError(f"{name} is {value!r}, but it must be a finite number that is not negative")
        if name in positive and value == 0:
            raise SettingError(f"{name} is 0, but it must be above 0")
