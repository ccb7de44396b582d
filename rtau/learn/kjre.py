"""KJRE for one output, whole: the ADMM for a basis, then the head on the live codes."""

from collections.abc import Sequence

import numpy as np

from rtau.learn.arrays import Floats, Indices
from rtau.learn.basis import BasisFit, fit_basis
from rtau.learn.head import fit_heads
from rtau.learn.linear import Linear
from rtau.learn.segments import stack_segments
from rtau.learn.settings import BasisSettings, HeadSettings


def fit_kjre(
    z: Floats, y: Floats, segments: Sequence[Indices], basis_settings: BasisSettings, head_settings: HeadSettings
) -> tuple[Linear, BasisFit]:
    """Fit scaled frames z (n, D) to y (n,), NaN where unlabelled. Encoder and head come back as one map."""
    known = ~np.isnan(y)
    segment_frames, lengths = stack_segments(z, segments)
    fit = fit_basis(z[known], y[known], segment_frames, lengths, basis_settings)
    head = fit_heads(fit.encode(z), y, head_settings, [segments])
    return Linear(head.weights[0] @ fit.encoder, float(head.bias[0])), fit
