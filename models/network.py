"""Training the backbone: a small network, whose own head KJRE then replaces. Only this file needs PyTorch.

The network is a few experts. Each reads one region of the face, so that a brow is learnt from brows and not from the
mouth that tends to go with it. They answer alone as well as together.
"""

from typing import NamedTuple

import numpy as np
import torch
from scipy.linalg import block_diag
from torch import nn
from torch.nn import functional

from models.gather import ALTERED
from models.rows import INTENSITIES, OUTPUTS, FeatureTable
from rtau.face.anatomy import BROWS, CHEEKS, EYES, HEAD, MOUTH
from rtau.face.feature_sets import sides_of
from rtau.face.features import FEATURES, ZONES
from rtau.model.backbone import Backbone
from rtau.results import AUS, SIDED_AUS

STEPS = 5000
BATCH = 128
LEARNING_RATE = 1.5e-3
WEIGHT_DECAY = 0.6
INPUT_DROPOUT = 0.15
UNIT_DROPOUT = 0.1
BATCH_SHARES = {"fairface": 0.48, "pedfe": 0.45, "talk": 0.05, "london": 0.02}
EXPERT_LOSS_WEIGHT = 0.5  # of each expert's own answer
SIDE_LOSS_WEIGHT = 0.1  # of each side's

# Where each activation comes from: three rows of the whole face, then the lips, and each eye with its iris.
_SOURCES = np.repeat(["top", "middle", "bottom", "lips", "eye", "iris", "eye", "iris"], [384] * 3 + [512] * 5)
_AU_COUNT = len(INTENSITIES)  # the outputs after these are auxiliary
_IS_LOG_ODDS = torch.tensor([name.startswith(("hidden", "eye")) for name in OUTPUTS[_AU_COUNT:]])


class ExpertSpec(NamedTuple):
    """The region of the face that an expert reads, its size, and what it answers for."""

    zones: list[int]  # of the side features
    sources: list[str]  # of the activations
    units: tuple[int, int, int]  # side, whole and joint
    aus: list[int]


EXPERTS = [
    ExpertSpec([BROWS, HEAD], ["top"], (64, 16, 48), [1, 2, 4]),
    ExpertSpec([BROWS, EYES, CHEEKS, HEAD], ["top", "middle", "eye"], (64, 48, 48), [1, 2, 4, 5, 6, 7, 9, 45]),
    ExpertSpec([EYES, HEAD], ["eye", "iris"], (48, 64, 32), [4, 5, 6, 7, 45]),
    ExpertSpec([EYES, CHEEKS, HEAD], ["middle"], (32, 16, 32), [6, 9, 10, 12]),
    ExpertSpec([CHEEKS, MOUTH, HEAD], ["bottom", "lips"], (80, 64, 64), [6, *range(9, 29)]),
    ExpertSpec([MOUTH, HEAD], ["lips"], (64, 64, 48), [6, *range(10, 29)]),
    ExpertSpec([MOUTH], ["lips"], (48, 48, 32), [*range(14, 24), 28]),  # these are faint, and would be drowned
]


class Expert(nn.Module):
    """Two layers on one region of the face, with a head of their own."""

    def __init__(self, spec: ExpertSpec) -> None:
        super().__init__()
        self.side_columns = torch.tensor(np.flatnonzero(np.isin(ZONES, spec.zones)))
        self.whole_columns = torch.tensor(np.flatnonzero(np.isin(_SOURCES, spec.sources)))
        side, whole, joint = spec.units
        self.side = nn.Linear(len(self.side_columns), side)
        self.whole = nn.Linear(len(self.whole_columns), whole)
        self.joint = nn.Linear(side + whole, joint)
        self.head = nn.Linear(side + whole + joint, len(OUTPUTS))

    def forward(self, sides: torch.Tensor, activations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Each side's units (n, 2, side), and all its units as the backbone has them (n, side + whole + joint)."""
        side_units = self.side(sides.index_select(2, self.side_columns)).relu()
        whole_units = self.whole(activations.index_select(1, self.whole_columns)).relu()
        first_layer = functional.dropout(torch.cat([side_units.mean(1), whole_units], 1), UNIT_DROPOUT)
        joint_units = functional.dropout(self.joint(first_layer).relu(), UNIT_DROPOUT)
        return side_units, torch.cat([first_layer, joint_units], 1)


class ExpertEnsemble(nn.Module):
    """The experts, a head on all their units, and a head on the units of one side."""

    def __init__(self) -> None:
        super().__init__()
        self.experts = nn.ModuleList(map(Expert, EXPERTS))
        self.head = nn.Linear(sum(sum(spec.units) for spec in EXPERTS), len(OUTPUTS))
        self.head.weight.data *= 0.1
        self.side_head = nn.Linear(sum(spec.units[0] for spec in EXPERTS), _AU_COUNT)
        answers_for = torch.ones(len(EXPERTS), len(OUTPUTS), dtype=torch.bool)
        for index, spec in enumerate(EXPERTS):
            answers_for[index, :_AU_COUNT] = torch.tensor([int(name[2:]) in spec.aus for name in INTENSITIES])
        self.shares = answers_for / answers_for.sum(0)  # of each expert in each output

    def forward(self, z: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """For standardised features: the `OUTPUTS`, each expert's own, and the intensities that each side shows."""
        sides = z[:, : 2 * FEATURES].reshape(-1, 2, FEATURES)
        activations = z[:, 2 * FEATURES :]
        side_units, units = zip(*(expert(sides, activations) for expert in self.experts), strict=True)
        alone = torch.stack([expert.head(own) for expert, own in zip(self.experts, units, strict=True)], 1)
        together = (alone * self.shares).sum(1) + self.head(torch.cat(units, 1))
        return together, alone, self.side_head(torch.cat(side_units, 2))


def train_backbone(rows: FeatureTable, training: np.ndarray) -> tuple[Backbone, np.ndarray, np.ndarray]:
    """The backbone, and the weights and the bias with which the network read the `OUTPUTS` from its units."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    rng = np.random.default_rng(0)
    network = ExpertEnsemble()
    optimiser = _optimiser(network)
    sample = rows.features[training[:: len(training) // 10_000 + 1]].astype(np.float32)
    mean, spread = _scaler(sample)
    targets = torch.tensor(np.nan_to_num(rows.targets))
    target_weights = torch.tensor(_target_weights(rows.targets, training))
    # Dropout masks are drawn once, with the scaling folded in. Each batch takes a run of them.
    masks = functional.dropout(torch.ones(8 * BATCH, len(mean)), INPUT_DROPOUT) / torch.tensor(spread)
    batches = rng.choice(training, (STEPS, BATCH), p=_sampling_probabilities(rows, training))

    for step, batch in enumerate(batches, 1):
        for group in optimiser.param_groups:
            group["lr"] = LEARNING_RATE * min(20 * step / STEPS, 1.02 - step / STEPS)  # a warm-up, then a decline
        first_mask = rng.integers(7 * BATCH)
        z = torch.tensor(rows.features[batch]).float().sub_(torch.tensor(mean))
        z.mul_(masks[first_mask : first_mask + BATCH])
        loss = _loss(network, z, targets[batch], target_weights[batch])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    with torch.no_grad():
        return _as_backbone(network, mean, spread, sample), *_folded_head(network)


def _optimiser(network: ExpertEnsemble) -> torch.optim.Optimizer:
    matrices = [parameter for parameter in network.parameters() if parameter.ndim == 2]
    biases = [parameter for parameter in network.parameters() if parameter.ndim == 1]
    groups = [{"params": matrices, "weight_decay": WEIGHT_DECAY}, {"params": biases, "weight_decay": 0}]
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)


def _scaler(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's mean and standard deviation. The two sides share theirs."""
    sides = sides_of(sample).reshape(-1, FEATURES)
    activations = sample[:, 2 * FEATURES :]
    activation_spread = activations.std(axis=0)
    activation_spread = np.maximum(activation_spread, 0.2 * np.median(activation_spread))
    mean = np.concatenate([sides.mean(axis=0)] * 2 + [activations.mean(axis=0)])
    spread = np.concatenate([sides.std(axis=0)] * 2 + [activation_spread])
    return mean, np.maximum(spread, 1e-3)


def _sampling_probabilities(rows: FeatureTable, training: np.ndarray) -> np.ndarray:
    """Of each row being drawn: more for one that is not made up, and up to thrice for one that shows rare actions."""
    table = rows.table.iloc[training]
    is_shown = rows.targets[training, :_AU_COUNT] >= 1
    rarity = np.minimum(is_shown @ (0.03 / is_shown.mean(0)), 2)
    weights = table.kind.lt(ALTERED).map({True: 1.5, False: 1}) * (1 + rarity)
    return (weights * table.set.map(BATCH_SHARES) / weights.groupby(table.set).transform("sum")).to_numpy()


def _target_weights(targets: np.ndarray, training: np.ndarray) -> np.ndarray:
    """How much each target counts. An AU whose labels vary little counts more, and a mouth action less."""
    au_weights = np.nanstd(targets[training, :_AU_COUNT], axis=0) ** -0.8
    au_weights *= np.where(np.arange(_AU_COUNT) < len(AUS), 1, 0.6) / au_weights[: len(AUS)].mean()
    weights = np.concatenate([au_weights, np.ones(len(_IS_LOG_ODDS))])
    return (np.isfinite(targets) * weights).astype(np.float32)


def _loss(network: ExpertEnsemble, z: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    def censored(scores: torch.Tensor) -> torch.Tensor:
        """The squared error, but a score below a label of 0 is free."""
        labels = targets[:, None, :_AU_COUNT]
        scores = scores[..., :_AU_COUNT]
        return torch.where(labels > 0, scores - labels, scores.relu()).square() / 2

    together, alone, sides = network(z)
    au_loss = censored(together[:, None])[:, 0] + SIDE_LOSS_WEIGHT * censored(sides).sum(1)
    au_loss = au_loss + EXPERT_LOSS_WEIGHT * (censored(alone) * network.shares[:, :_AU_COUNT]).sum(1)

    auxiliary = together[:, _AU_COUNT:]
    auxiliary_targets = targets[:, _AU_COUNT:]
    cross_entropy = functional.binary_cross_entropy_with_logits(auxiliary, auxiliary_targets, reduction="none")
    auxiliary_loss = torch.where(_IS_LOG_ODDS, cross_entropy, (auxiliary - auxiliary_targets).square())
    return (weights * torch.cat([au_loss, auxiliary_loss], 1)).sum(1).mean()


def _backbone_order(kinds: int) -> np.ndarray:
    """Takes the first `kinds` of unit from expert by expert to the backbone's order: all side, all whole, all joint."""
    kind_of_unit = np.concatenate([np.repeat(range(kinds), spec.units[:kinds]) for spec in EXPERTS])
    return np.argsort(kind_of_unit, stable=True)


def _folded_head(network: ExpertEnsemble) -> tuple[np.ndarray, np.ndarray]:
    """The common head and the experts' own, as one set of weights and one bias on the backbone's units."""
    experts = list(zip(network.experts, network.shares, strict=True))
    weights = network.head.weight + torch.cat([expert.head.weight * share[:, None] for expert, share in experts], 1)
    bias = network.head.bias + sum(expert.head.bias * share for expert, share in experts)
    return weights.numpy()[:, _backbone_order(3)], bias.numpy()


def _merged_layer(
    layers: list[tuple[nn.Linear, torch.Tensor]], mean: np.ndarray, spread: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The experts' layers, each with its columns, as one on raw features, with zeros where a unit does not read."""
    blocks = []
    for layer, columns in layers:
        block = np.zeros((layer.out_features, len(mean)), np.float32)
        block[:, columns] = layer.weight
        blocks.append(block)
    weights = torch.tensor(np.vstack(blocks) / spread).bfloat16().float().numpy()  # halves the file
    bias = np.concatenate([layer.bias for layer, _ in layers])
    return weights, bias - weights.astype(float) @ mean


def _as_backbone(network: ExpertEnsemble, mean: np.ndarray, spread: np.ndarray, faces: np.ndarray) -> Backbone:
    """The experts as one backbone. Its stand-in, which guesses the whole units from the side units, fits `faces`."""
    experts = network.experts
    side = slice(FEATURES)
    whole = slice(2 * FEATURES, None)
    side_layers = [(expert.side, expert.side_columns) for expert in experts]
    whole_layers = [(expert.whole, expert.whole_columns) for expert in experts]
    weights, bias = _merged_layer(side_layers, mean[side], spread[side])
    whole_weights, whole_bias = _merged_layer(whole_layers, mean[whole], spread[whole])

    side_units = np.column_stack([Backbone(weights, bias).units(faces), np.ones(len(faces))])
    whole_sums = faces[:, whole] @ whole_weights.T + whole_bias
    ridge = np.eye(side_units.shape[1])
    return Backbone(
        weights=weights,
        bias=bias,
        whole_weights=whole_weights,
        whole_bias=whole_bias,
        joint_weights=block_diag(*[expert.joint.weight for expert in experts])[:, _backbone_order(2)],
        joint_bias=np.concatenate([expert.joint.bias for expert in experts]),
        sided=network.side_head.weight.numpy()[[INTENSITIES.index(name) for name in SIDED_AUS]],
        stand_in=np.linalg.solve(side_units.T @ side_units + ridge, side_units.T @ whole_sums).T,
        spread=spread[side],
    )
