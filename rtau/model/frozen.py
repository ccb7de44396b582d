"""The frozen model and its file."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from rtau.assets import DEFAULT_MODEL
from rtau.errors import ModelError
from rtau.face.recipes import RECIPES
from rtau.files import PathLike, sha256
from rtau.limits import MAX_NAME_LENGTH, MAX_OUTPUTS
from rtau.model import archive
from rtau.model.blocks import Block, Gauge, Layer, Part
from rtau.results import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained model. `names`, `card`, `hash`, `load` and `save` are public; its other parts are not.

    Where two blocks have an output of the same name, the later one gives it.
    """

    blocks: tuple[Block, ...]
    gauge: Gauge
    layer: Layer | None = None
    card: Mapping[str, Any] = field(default_factory=dict)  # JSON: how it was made, from what, and how well it reads

    def __post_init__(self) -> None:
        if not 0 < len(self.names) <= MAX_OUTPUTS or len(self.blocks) > 2 * MAX_OUTPUTS:
            raise ValueError(
                f"it has {len(self.names)} outputs in {len(self.blocks)} blocks; the limit is {MAX_OUTPUTS}"
            )
        if not all(
            isinstance(name, str) and name.isprintable() and 0 < len(name) <= MAX_NAME_LENGTH for name in self.names
        ):
            raise ValueError(f"an output's name is not a line of 1 to {MAX_NAME_LENGTH} characters")
        self.gauge.check()
        if self.layer:
            self.layer.check()
        for block in self.blocks:
            block.check(self.layer)

    def __repr__(self) -> str:
        return f"<rtau.Model: {', '.join(self.names)}>"

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The outputs, in the order of the table's columns."""
        return tuple(dict.fromkeys(name for block in self.blocks for name in block.names))

    @cached_property
    def recipes(self) -> tuple[str, ...]:
        """Those that its blocks read, oldest first."""
        return tuple(name for name in RECIPES if any(block.recipe == name for block in self.blocks))

    @property
    def recipe(self) -> str:
        """The newest of them. Its predictor takes these features, and so its profiles hold them."""
        return self.recipes[-1]

    @cached_property
    def hash(self) -> str:
        """The SHA-256 of its file."""
        return hashlib.sha256(self.packed()).hexdigest()

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Without `overwrite`, the only file that is replaced is a model to which this one adds gestures."""
        archive.save(path, self.packed(), overwrite or self._adds_to(path))

    def _adds_to(self, path: PathLike) -> bool:
        try:
            old = Model.load(path)
        except ModelError:
            return False
        kept, added = self.blocks[: len(old.blocks)], self.blocks[len(old.blocks) :]
        renewed = any(name in old.names for block in added for name in block.names)
        return bool(added) and not renewed and replace(self, blocks=kept, card=old.card).packed() == old.packed()

    @classmethod
    def load(cls, path: PathLike | None = None) -> "Model":
        """The model in a file, or the default model. A file that cannot be trusted is a `ModelError`."""
        path = DEFAULT_MODEL if path is None else path
        with archive.unpack(path, "model") as (header, arrays):

            def named(entry: Mapping[str, Any]) -> dict[str, Any]:
                return {name: arrays[member] for name, member in entry["arrays"].items()}

            blocks = tuple(
                Block(
                    tuple(entry["names"]),
                    entry["view"],
                    settings=dict(entry["settings"]),
                    recipe=entry.get("recipe", header["recipe"]),
                    **named(entry),
                )
                for entry in header["blocks"]
            )
            layer = Layer(**named(header["layer"])) if header["layer"] else None
            model = cls(blocks, Gauge(**named(header["gauge"])), layer, dict(header["card"]))
            vars(model)["hash"] = sha256(path)
        return model

    def packed(self) -> bytes:
        """The content of its file."""
        members: dict[bytes, tuple[str, Floats]] = {}  # by content: blocks with a basis each still share a scaler

        def entry(part: Part, prefix: str) -> dict[str, Any]:
            stored = {}
            for name, array in part.arrays().items():
                key = hashlib.sha256(array.data).digest() + repr(array.shape).encode()
                stored[name], _ = members.setdefault(key, (f"{prefix}.{name}", array))
            return {"arrays": stored}

        header = {
            "card": dict(self.card),
            "blocks": [
                {
                    "names": block.names,
                    "view": block.view,
                    "recipe": block.recipe,
                    "settings": dict(block.settings),
                    **entry(block, f"block{at}"),
                }
                for at, block in enumerate(self.blocks)
            ],
            "layer": entry(self.layer, "layer") if self.layer else None,
            "gauge": entry(self.gauge, "gauge"),
        }
        return archive.pack("model", self.recipe, header, dict(members.values()))


def as_model(model: "Model | PathLike | None") -> Model:
    return model if isinstance(model, Model) else Model.load(model)
