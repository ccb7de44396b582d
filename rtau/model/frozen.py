"""The frozen model and its file."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

from rtau.assets import DEFAULT_MODEL
from rtau.errors import ModelError
from rtau.face.recipes import FACE_2
from rtau.files import PathLike, sha256
from rtau.limits import MAX_NAME_LENGTH, MAX_OUTPUTS
from rtau.model import archive
from rtau.model.blocks import Block
from rtau.model.layer import Layer
from rtau.model.part import Part
from rtau.results import CUES, MOUTH_AUS, Floats


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained model. `names`, `card`, `hash`, `load` and `save` are public; its other parts are not.

    Where two blocks have an output of the same name, the later one gives it.
    """

    blocks: tuple[Block, ...]
    layer: Layer | None = None
    card: Mapping[str, Any] = field(default_factory=dict)  # JSON: how it was made, from what, and how well it reads
    aids: Block | None = None  # the mouth actions and the cues; a model that has none borrows the default model's

    def __post_init__(self) -> None:
        if not 0 < len(self.names) <= MAX_OUTPUTS or len(self.blocks) > 2 * MAX_OUTPUTS:
            raise ValueError(
                f"it has {len(self.names)} outputs in {len(self.blocks)} blocks; the limit is {MAX_OUTPUTS}"
            )
        if not all(
            isinstance(name, str) and name.isprintable() and 0 < len(name) <= MAX_NAME_LENGTH for name in self.names
        ):
            raise ValueError(f"an output's name is not a line of 1 to {MAX_NAME_LENGTH} characters")
        if self.layer:
            self.layer.check()
        for block in self.blocks:
            block.check(self.layer)
        if self.aids:
            self.aids.check(self.layer)
            if self.aids.names != (*MOUTH_AUS, *CUES) or not self.layer or self.layer.recipe != FACE_2.name:
                raise ValueError("its aids are not those that this rtau reads")

    def __repr__(self) -> str:
        return f"<rtau.Model: {', '.join(self.names)}>"

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The outputs, in the order of the table's columns."""
        return tuple(dict.fromkeys(name for block in self.blocks for name in block.names))

    @property
    def aided(self) -> "Model":
        """The model whose aids serve this one."""
        return self if self.aids else default_model()

    @property
    def recipe(self) -> str:
        """What a face is observed under. The aids read it, and it holds the features of every older recipe."""
        return FACE_2.name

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

            def block(entry: Mapping[str, Any]) -> Block:
                names, settings = tuple(entry["names"]), dict(entry["settings"])
                recipe = entry.get("recipe", header["recipe"])  # version 1 names it once, for all blocks
                return Block(names, entry["view"], settings=settings, recipe=recipe, **named(entry))

            blocks = tuple(map(block, header["blocks"]))
            layer = Layer(**named(header["layer"])) if header["layer"] else None
            model = cls(blocks, layer, dict(header["card"]), block(header["aids"]) if header.get("aids") else None)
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

        def block_entry(block: Block, prefix: str) -> dict[str, Any]:
            described = {"names": block.names, "view": block.view, "recipe": block.recipe}
            return {**described, "settings": dict(block.settings), **entry(block, prefix)}

        header = {
            "card": dict(self.card),
            "blocks": [block_entry(block, f"block{at}") for at, block in enumerate(self.blocks)],
            "layer": entry(self.layer, "layer") if self.layer else None,
            "aids": block_entry(self.aids, "aids") if self.aids else None,
        }
        return archive.pack("model", FACE_2.name, header, dict(members.values()))


@cache
def default_model() -> Model:
    return Model.load()


def as_model(model: "Model | PathLike | None") -> Model:
    return default_model() if model is None else model if isinstance(model, Model) else Model.load(model)
