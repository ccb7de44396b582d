"""The default model's large arrays, which stay in its file until they are needed.

The live path needs none of them, or only for a moment. They were 8% of its memory, and a tenth of its start-up.
Another model's file may be changed or deleted once it is loaded, so that is read whole.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.lib.format import read_array_header_1_0, read_magic
from numpy.lib.npyio import NpzFile

from rtau.assets import DEFAULT_MODEL
from rtau.errors import ModelError
from rtau.files import PathLike
from rtau.results import Floats

_UNREAD_MEMBERS = {
    "block0.anchor",
    "block0.basis",
    "layer.weights",
    "layer.whole_weights",
    "layer.joint_weights",
    "layer.stand_in",
    "layer.patch_stand_in",
}


@dataclass(frozen=True)
class UnreadArray:
    """Stands for one member of the default model's file. `np.asarray` reads it, and keeps it for the next time."""

    member: str
    shape: tuple[int, ...]
    checksum: int

    @classmethod
    def of(cls, stored: NpzFile, member: str) -> Self:
        assert stored.zip
        with stored.zip.open(f"{member}.npy") as file:
            read_magic(file)
            shape, _, _ = read_array_header_1_0(file)
        return cls(member, shape, stored.zip.getinfo(f"{member}.npy").CRC)

    def read(self) -> Floats:
        """Its values, which are not kept."""
        with np.load(DEFAULT_MODEL) as stored:
            if self.member not in stored or self.of(stored, self.member) != self:
                raise ModelError("rtau's default model was replaced after it was loaded; start the program again")
            return stored[self.member]

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: object = None, copy: bool | None = None) -> Floats:
        return _kept(self).copy() if copy else _kept(self)


def stays_unread(path: PathLike, member: str) -> bool:
    """Whether this member of an archive is one of them."""
    return path == DEFAULT_MODEL and member in _UNREAD_MEMBERS


@cache
def _kept(array: UnreadArray) -> Floats:
    return array.read()
