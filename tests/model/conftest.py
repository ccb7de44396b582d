import numpy as np
import pytest

from rtau.face.features import FEATURES
from rtau.model.backbone import Backbone
from rtau.model.frozen import Model
from rtau.model.head_group import HeadGroup, view_width


@pytest.fixture
def model():
    """Random numbers in each kind of head group. The last group takes AU02 over from the first."""
    rng = np.random.default_rng(0)
    some, every, none = rng.random((3, FEATURES)) < [[0.3], [1], [0]]  # the features that a unit reads
    reads = np.array([some, some, every, some, every, every, none])
    backbone = Backbone(rng.normal(0, 0.05, (7, FEATURES)) * reads, rng.normal(size=7))

    def head_group(names, view, basis_size=0):
        width = view_width(view, backbone)
        basis = {name: rng.normal(0, 0.2, (basis_size, width)) for name in ("basis", "encoder") if basis_size}
        return HeadGroup(
            names,
            view,
            weights=rng.normal(0, 0.2, (len(names), basis_size or width)),
            bias=rng.normal(size=len(names)),
            rest=rng.normal(size=len(names)),
            mean=rng.normal(size=width),
            scale=rng.uniform(1, 2, width),
            **basis,
        )

    head_groups = (
        head_group(("AU02", "AU12"), "layer", basis_size=5),
        head_group(("AU45",), "mean", basis_size=3),
        head_group(("puff", "AU02"), "both"),
    )
    return Model(head_groups, backbone, {"note": "é"})
