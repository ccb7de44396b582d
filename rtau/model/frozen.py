"""`Model`: a trained model, which never changes."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

from rtau.assets import DEFAULT_MODEL
from rtau.errors import ModelError
from rtau.face.feature_sets import FACE_1
from rtau.files import PathLike
from rtau.files.atomic import sha256
from rtau.limits import MAX_NAME_LENGTH, MAX_OUTPUTS
from rtau.model import archive
from rtau.model.backbone import Backbone
from rtau.model.head_group import HeadGroup
from rtau.model.model_file import MODEL_FORMAT, pack_model, read_fields
from rtau.results import AUXILIARY_OUTPUTS, MOUTH_AUS


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A trained model, which turns a face into intensities.

    Get one from `Model.load`, `rtau.adapt`, `rtau.teach` or `Estimator.model`, and pass it as the `model` of an
    `Estimator` or of `rtau.process`. It never changes: adapting, teaching and refitting make a new one. Only
    `names`, `card`, `hash`, `load` and `save` are public.

    Attributes:
        card: how the model was made, from what, and how well it reads, as JSON values. `rtau info MODEL` prints it.

    Examples:
        >>> model = rtau.Model.load()
        >>> model.names[:3]
        ('AU01', 'AU02', 'AU04')
        >>> model.save("copy.npz")
    """

    head_groups: tuple[HeadGroup, ...]  # where two have an output of the same name, the later one gives it
    backbone: Backbone | None = None
    card: Mapping[str, Any] = field(default_factory=dict)
    # The mouth actions, the hidden parts and gaze. A model that has none borrows those of its `base_model`.
    auxiliary_heads: HeadGroup | None = None

    def __post_init__(self) -> None:
        self._check_names()
        if self.backbone:
            self.backbone.check()
        for head_group in self.head_groups:
            head_group.check(self.backbone)
        if self.auxiliary_heads:
            self._check_auxiliary_heads(self.auxiliary_heads)

    def __repr__(self) -> str:
        return f"<rtau.Model: {', '.join(self.names)}>"

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The outputs, such as "AU12" or a taught gesture's name, in the order of the table's columns."""
        return tuple(dict.fromkeys(name for head_group in self.head_groups for name in head_group.names))

    @cached_property
    def hash(self) -> str:
        """The SHA-256, in hexadecimal, of the file that it was loaded from, or else of the file that `save` writes.

        A table's sidecar records it, which tells what model made the table.
        """
        return hashlib.sha256(self.packed()).hexdigest()

    @property
    def base_model(self) -> "Model":
        """The model whose auxiliary heads serve this one: itself if it has any, or else the default model."""
        return self if self.auxiliary_heads else default_model()

    @classmethod
    def load(cls, path: PathLike | None = None) -> "Model":
        """Read a model that this or an earlier release wrote. The file holds only numbers and JSON, never code.

        Args:
            path: an `.npz` file. Leave it out for the default model, which ships with rtau.

        Returns:
            The model.

        Raises:
            ModelError: the file cannot be read, is damaged, is not a model, or is from a newer release.

        Examples:
            >>> model = rtau.Model.load("grin.npz")
        """
        if path is None:
            path = DEFAULT_MODEL
        with archive.unpack(path, MODEL_FORMAT) as (header, arrays):
            model = cls(**read_fields(header, arrays))
            vars(model)["hash"] = sha256(path)  # fills the cached property
        return model

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write the model to a file, whole or not at all.

        Without `overwrite`, a file that holds this very model is left as it is, and the only file that is replaced is
        a model to which this one adds gestures.

        Args:
            path: the file, which by custom ends in `.npz`.
            overwrite: replace whatever is there.

        Raises:
            OutputError: the file exists and holds something else, or cannot be written.
            ModelError: the model is too large to be loaded again.

        Examples:
            >>> model.save("grin.npz")
        """
        content = self.packed()
        existing = None if overwrite else _model_in(path)
        if existing and existing.packed() == content:  # the file's own bytes differ if an earlier release wrote it
            return
        may_replace = overwrite or (existing is not None and self._only_adds_to(existing))
        archive.save(path, content, may_replace)

    def packed(self) -> bytes:
        """The content of the file that `save` writes."""
        return pack_model(self.head_groups, self.backbone, self.card, self.auxiliary_heads)

    def _only_adds_to(self, older: "Model") -> bool:
        """Whether this model is `older` with further outputs, so that nothing is lost by replacing that."""
        kept = self.head_groups[: len(older.head_groups)]
        added = self.head_groups[len(older.head_groups) :]
        added_names = {name for head_group in added for name in head_group.names}
        if not added_names or not added_names.isdisjoint(older.names):
            return False
        return replace(self, head_groups=kept, card=older.card).packed() == older.packed()

    def _check_names(self) -> None:
        outputs = len(self.names)
        groups = len(self.head_groups)
        if not 0 < outputs <= MAX_OUTPUTS or groups > 2 * MAX_OUTPUTS:
            raise ValueError(f"it has {outputs} outputs in {groups} head groups; the limit is {MAX_OUTPUTS}")
        for name in self.names:
            is_one_line = isinstance(name, str) and name.isprintable()
            if not (is_one_line and 0 < len(name) <= MAX_NAME_LENGTH):
                raise ValueError(f"an output's name is not a line of 1 to {MAX_NAME_LENGTH} characters")

    def _check_auxiliary_heads(self, heads: HeadGroup) -> None:
        heads.check(self.backbone)
        has_expected_names = heads.names == (*MOUTH_AUS, *AUXILIARY_OUTPUTS)
        has_full_backbone = self.backbone is not None and self.backbone.feature_set != FACE_1.name
        if not (has_expected_names and has_full_backbone):
            raise ValueError("its auxiliary heads are not those that this rtau reads")


@cache
def default_model() -> Model:
    """The model that ships with rtau, loaded once for the process."""
    return Model.load()


def as_model(model: Model | PathLike | None) -> Model:
    """The model that a `model` argument means: itself, the one in a file, or the default one."""
    if model is None:
        return default_model()
    if isinstance(model, Model):
        return model
    return Model.load(model)


def _model_in(path: PathLike) -> Model | None:
    """The model in a file, or None if there is no such file or it holds something else."""
    try:
        return Model.load(path)
    except ModelError:
        return None
