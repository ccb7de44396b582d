"""What the parts of a model share. Each keeps its arrays as float32, so that it reads the same once it is saved."""

from dataclasses import fields

import numpy as np

from rtau.results import Floats


class Part:
    def __post_init__(self) -> None:
        for name, array in self.arrays().items():
            object.__setattr__(self, name, np.ascontiguousarray(array, np.float32))

    def arrays(self) -> dict[str, Floats]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}  # type: ignore[arg-type]
        return {name: value for name, value in values.items() if isinstance(value, np.ndarray)}

    def expect(self, **shapes: tuple[int, ...]) -> None:
        for name, shape in shapes.items():
            if (found := np.shape(getattr(self, name))) != shape or 0 in shape:
                raise ValueError(f"{name} of a {type(self).__name__.lower()} has shape {found}, not {shape}")
        if "scale" in shapes and not np.all(self.arrays()["scale"] > 1e-12):
            raise ValueError("a scale is not positive")
