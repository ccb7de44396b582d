import numpy as np
import pytest

from rtau.face.features import FEATURES
from rtau.model.backbone import Backbone
from rtau.model.frozen import Model
from rtau.model.head_group import HeadGroup, view_width


@pytest.fixture
def model():
    """Random numbers in each kind of block. The last one takes AU02 over."""
    rng = np.random.default_rng(0)
    reads = (rng.random((3, FEATURES)) < [[0.3], [1], [0]])[[0, 0, 1, 0, 1, 1, 2]]
    backbone = Backbone(rng.normal(0, 0.05, (7, FEATURES)) * reads, rng.normal(size=7))

    def head_group(names, view, size=0):
        width = view_width(view, backbone)
        basis = {name: rng.normal(0, 0.2, (size, width)) for name in ("basis", "encoder") if size}
        weights, bias, rest = rng.normal(0, 0.2, (len(names), size or width)), *rng.normal(size=(2, len(names)))
        return HeadGroup(names, view, rng.normal(size=width), rng.uniform(1, 2, width), weights, bias, rest, **basis)

    head_groups = (
        head_group(("AU02", "AU12"), "layer", 5),
        head_group(("AU45",), "mean", 3),
        head_group(("puff", "AU02"), "both"),
    )
    return Model(head_groups, backbone, {"note": "é"})
