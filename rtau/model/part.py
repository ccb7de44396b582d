"""The base class of everything that is stored as named arrays: a backbone, a head group, a profile."""

from dataclasses import dataclass, fields

import numpy as np

from rtau.model.unread import UnreadArray
from rtau.results import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Part:
    """A frozen dataclass that keeps its arrays as float32, so that it reads the same once it has been saved."""

    def __post_init__(self) -> None:
        for name, value in list(vars(self).items()):
            if isinstance(value, np.ndarray):
                object.__setattr__(self, name, np.ascontiguousarray(value, np.float32))

    def arrays(self) -> dict[str, Floats]:
        """The fields that hold an array, by name. One that was left unread is read now."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray | UnreadArray)}
        return {name: np.asarray(array) for name, array in arrays.items()}

    def expect(self, **shapes: tuple[int, ...]) -> None:
        """Raise a `ValueError` unless each named field is an array of that shape, and not empty."""
        for name, shape in shapes.items():
            found = np.shape(getattr(self, name))
            if found != shape or 0 in shape:
                raise ValueError(f"{type(self).__name__}.{name} has shape {found}, not {shape}")
