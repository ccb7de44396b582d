"""The frozen model and its file."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

from rtau.assets import DEFAULT_MODEL
from rtau.errors import ModelError
from rtau.face.feature_sets import FACE_2
from rtau.files import PathLike
from rtau.files.atomic import sha256
from rtau.limits import MAX_NAME_LENGTH, MAX_OUTPUTS
from rtau.model import archive
from rtau.model.backbone import Backbone
from rtau.model.head_group import HeadGroup
from rtau.model.part import Part
from rtau.results import AUXILIARY_OUTPUTS, MOUTH_AUS, Floats


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained model. `names`, `card`, `hash`, `load` and `save` are public; its other parts are not.

    Where two blocks have an output of the same name, the later one gives it.
    """

    head_groups: tuple[HeadGroup, ...]
    backbone: Backbone | None = None
    card: Mapping[str, Any] = field(default_factory=dict)  # JSON: how it was made, from what, and how well it reads
    auxiliary_heads: HeadGroup | None = (
        None  # the mouth actions and the cues; a model that has none borrows the default model's
    )

    def __post_init__(self) -> None:
        if not 0 < len(self.names) <= MAX_OUTPUTS or len(self.head_groups) > 2 * MAX_OUTPUTS:
            raise ValueError(
                f"it has {len(self.names)} outputs in {len(self.head_groups)} blocks; the limit is {MAX_OUTPUTS}"
            )
        if not all(
            isinstance(name, str) and name.isprintable() and 0 < len(name) <= MAX_NAME_LENGTH for name in self.names
        ):
            raise ValueError(f"an output's name is not a line of 1 to {MAX_NAME_LENGTH} characters")
        if self.backbone:
            self.backbone.check()
        for head_group in self.head_groups:
            head_group.check(self.backbone)
        if self.auxiliary_heads:
            self.auxiliary_heads.check(self.backbone)
            if (
                self.auxiliary_heads.names != (*MOUTH_AUS, *AUXILIARY_OUTPUTS)
                or not self.backbone
                or self.backbone.feature_set != FACE_2.name
            ):
                raise ValueError("its aids are not those that this rtau reads")

    def __repr__(self) -> str:
        return f"<rtau.Model: {', '.join(self.names)}>"

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The outputs, in the order of the table's columns."""
        return tuple(dict.fromkeys(name for head_group in self.head_groups for name in head_group.names))

    @property
    def base_model(self) -> "Model":
        """The model whose aids serve this one."""
        return self if self.auxiliary_heads else default_model()

    @property
    def feature_set(self) -> str:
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
        kept, added = self.head_groups[: len(old.head_groups)], self.head_groups[len(old.head_groups) :]
        renewed = any(name in old.names for head_group in added for name in head_group.names)
        return bool(added) and not renewed and replace(self, head_groups=kept, card=old.card).packed() == old.packed()

    @classmethod
    def load(cls, path: PathLike | None = None) -> "Model":
        """The model in a file, or the default model. A file that cannot be trusted is a `ModelError`."""
        path = DEFAULT_MODEL if path is None else path
        with archive.unpack(path, "model") as (header, arrays):

            def named(entry: Mapping[str, Any]) -> dict[str, Any]:
                return {name: arrays[member] for name, member in entry["arrays"].items()}

            def head_group(entry: Mapping[str, Any]) -> HeadGroup:
                names, settings = tuple(entry["names"]), dict(entry["settings"])
                feature_set = entry.get("recipe", header["recipe"])  # version 1 names it once, for all blocks
                return HeadGroup(names, entry["view"], settings=settings, feature_set=feature_set, **named(entry))

            head_groups = tuple(map(head_group, header["blocks"]))
            backbone = Backbone(**named(header["layer"])) if header["layer"] else None
            model = cls(
                head_groups, backbone, dict(header["card"]), head_group(header["aids"]) if header.get("aids") else None
            )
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

        def block_entry(head_group: HeadGroup, prefix: str) -> dict[str, Any]:
            described = {"names": head_group.names, "view": head_group.view, "recipe": head_group.feature_set}
            return {**described, "settings": dict(head_group.settings), **entry(head_group, prefix)}

        header = {
            "card": dict(self.card),
            "blocks": [block_entry(head_group, f"block{at}") for at, head_group in enumerate(self.head_groups)],
            "layer": entry(self.backbone, "layer") if self.backbone else None,
            "aids": block_entry(self.auxiliary_heads, "aids") if self.auxiliary_heads else None,
        }
        return archive.pack("model", FACE_2.name, header, dict(members.values()))


@cache
def default_model() -> Model:
    return Model.load()


def as_model(model: "Model | PathLike | None") -> Model:
    return default_model() if model is None else model if isinstance(model, Model) else Model.load(model)
