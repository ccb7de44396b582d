"""Learning the layer: a small network, whose own head KJRE then replaces. Only this file needs PyTorch.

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
from models.rows import INTENSITIES, OUTPUTS, Rows
from rtau.face.anatomy import BROWS, CHEEKS, EYES, HEAD, MOUTH
from rtau.face.feature_sets import sides_of
from rtau.face.features import FEATURES, ZONES
from rtau.face.mesh import ACTIVATIONS
from rtau.model.backbone import Backbone
from rtau.results import AUS, SIDED_AUS

STEPS, BATCH, RATE, DECAY = 5000, 128, 1.5e-3, 0.6
INPUT_DROPOUT, UNIT_DROPOUT = 0.15, 0.1
SHARES = {"fairface": 0.48, "pedfe": 0.45, "talk": 0.05, "london": 0.02}  # of a batch
ALONE, ONE_SIDE = 0.5, 0.1  # weights in the loss: of each expert's own answer, and of each side's

# Where each activation comes from: three rows of the whole face, then the lips, and each eye with its iris.
_SOURCES = np.repeat(["top", "middle", "bottom", "lips", "eye", "iris", "eye", "iris"], [384] * 3 + [512] * 5)
_LEVELS = len(INTENSITIES)
_ODDS = torch.tensor([name.startswith(("hidden", "eye")) for name in OUTPUTS[_LEVELS:]])


class Region(NamedTuple):
    zones: list[int]  # of the side features that an expert reads
    sources: list[str]  # of the activations
    units: tuple[int, int, int]  # side, whole and joint
    aus: list[int]  # that it answers for


REGIONS = [
    Region([BROWS, HEAD], ["top"], (64, 16, 48), [1, 2, 4]),
    Region([BROWS, EYES, CHEEKS, HEAD], ["top", "middle", "eye"], (64, 48, 48), [1, 2, 4, 5, 6, 7, 9, 45]),
    Region([EYES, HEAD], ["eye", "iris"], (48, 64, 32), [4, 5, 6, 7, 45]),
    Region([EYES, CHEEKS, HEAD], ["middle"], (32, 16, 32), [6, 9, 10, 12]),
    Region([CHEEKS, MOUTH, HEAD], ["bottom", "lips"], (80, 64, 64), [6, *range(9, 29)]),
    Region([MOUTH, HEAD], ["lips"], (64, 64, 48), [6, *range(10, 29)]),
    Region([MOUTH], ["lips"], (48, 48, 32), [*range(14, 24), 28]),  # these are faint, and would be drowned
]


class Expert(nn.Module):
    def __init__(self, region: Region) -> None:
        super().__init__()
        self.side_columns = torch.tensor(np.flatnonzero(np.isin(ZONES, region.zones)))
        self.whole_columns = torch.tensor(np.flatnonzero(np.isin(_SOURCES, region.sources)))
        side, whole, joint = region.units
        self.side, self.whole = nn.Linear(len(self.side_columns), side), nn.Linear(len(self.whole_columns), whole)
        self.joint, self.head = nn.Linear(side + whole, joint), nn.Linear(side + whole + joint, len(OUTPUTS))

    def forward(self, sides: torch.Tensor, activations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Each side's units, and all of its units as the layer has them."""
        each = self.side(sides.index_select(2, self.side_columns)).relu()
        whole = self.whole(activations.index_select(1, self.whole_columns)).relu()
        both = functional.dropout(torch.cat([each.mean(1), whole], 1), UNIT_DROPOUT)
        return each, torch.cat([both, functional.dropout(self.joint(both).relu(), UNIT_DROPOUT)], 1)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.experts = nn.ModuleList(map(Expert, REGIONS))
        self.head = nn.Linear(sum(sum(region.units) for region in REGIONS), len(OUTPUTS))
        self.head.weight.data *= 0.1
        self.side_head = nn.Linear(sum(region.units[0] for region in REGIONS), _LEVELS)
        answers = torch.tensor([[name[2:] in [f"{au:02}" for au in each.aus] for name in OUTPUTS] for each in REGIONS])
        answers[:, _LEVELS:] = True
        self.say = answers / answers.sum(0)  # each expert's share in each output

    def forward(self, z: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """For standardised features: the `OUTPUTS`, each expert's own, and the intensities that each side shows."""
        sides, activations = z[:, : 2 * FEATURES].reshape(-1, 2, FEATURES), z[:, 2 * FEATURES :]
        each, units = zip(*(expert(sides, activations) for expert in self.experts), strict=True)
        alone = torch.stack([expert.head(own) for expert, own in zip(self.experts, units, strict=True)], 1)
        return (alone * self.say).sum(1) + self.head(torch.cat(units, 1)), alone, self.side_head(torch.cat(each, 2))


def learn_layer(rows: Rows, training: np.ndarray) -> tuple[Backbone, np.ndarray, np.ndarray]:
    """The layer, and the weights and the bias with which the network read the `OUTPUTS` from its units."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    rng, network = np.random.default_rng(0), Network()
    sample = rows.features[training[:: len(training) // 10_000 + 1]].astype(np.float32)
    mean, spread = _scaler(sample)
    targets, trust = torch.tensor(np.nan_to_num(rows.targets)), torch.tensor(_trust(rows.targets, training))
    matrices, biases = ([each for each in network.parameters() if each.ndim == count] for count in (2, 1))
    groups = [{"params": matrices, "weight_decay": DECAY}, {"params": biases, "weight_decay": 0}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
    masks = functional.dropout(torch.ones(8 * BATCH, len(mean)), INPUT_DROPOUT) / torch.tensor(spread)
    for step, batch in enumerate(rng.choice(training, (STEPS, BATCH), p=_chances(rows, training)), 1):
        for group in optimiser.param_groups:
            group["lr"] = RATE * min(20 * step / STEPS, 1.02 - step / STEPS)
        z = torch.tensor(rows.features[batch]).float().sub_(torch.tensor(mean))
        loss = _loss(network, z.mul_(masks[rng.integers(7 * BATCH) :][:BATCH]), targets[batch], trust[batch])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    with torch.no_grad():
        return _as_layer(network, mean, spread, sample), *_head(network)


def _scaler(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sides, activations = sides_of(sample).reshape(-1, FEATURES), sample[:, 2 * FEATURES :]
    floored = np.maximum(activations.std(axis=0), 0.2 * np.median(activations.std(axis=0)))
    spread = np.maximum(np.concatenate([sides.std(axis=0)] * 2 + [floored]), 1e-3)
    return np.concatenate([sides.mean(axis=0)] * 2 + [activations.mean(axis=0)]), spread


def _chances(rows: Rows, training: np.ndarray) -> np.ndarray:
    """Of each row being drawn: more for one that is not made up, and up to thrice for one that shows rare actions."""
    table, shown = rows.table.iloc[training], rows.targets[training, :_LEVELS] >= 1
    chances = table.kind.lt(ALTERED).map({True: 1.5, False: 1}) * (1 + np.minimum(shown @ (0.03 / shown.mean(0)), 2))
    return (chances * table.set.map(SHARES) / chances.groupby(table.set).transform("sum")).to_numpy()


def _trust(targets: np.ndarray, training: np.ndarray) -> np.ndarray:
    """How much each target counts. An AU whose labels vary little counts more, and a mouth action half."""
    levels = np.nanstd(targets[training, :_LEVELS], axis=0) ** -0.8
    levels *= np.where(np.arange(_LEVELS) < len(AUS), 1, 0.6) / levels[: len(AUS)].mean()
    return (np.isfinite(targets) * np.r_[levels, np.ones(len(_ODDS))]).astype(np.float32)


def _loss(network: Network, z: torch.Tensor, targets: torch.Tensor, trust: torch.Tensor) -> torch.Tensor:
    def censored(given: torch.Tensor) -> torch.Tensor:
        wanted, given = targets[:, None, :_LEVELS], given[..., :_LEVELS]
        return torch.where(wanted > 0, given - wanted, given.relu()).square() / 2

    together, alone, sides = network(z)
    levels = censored(together[:, None])[:, 0] + ONE_SIDE * censored(sides).sum(1)
    levels = levels + ALONE * (censored(alone) * network.say[:, :_LEVELS]).sum(1)
    auxiliary_index, wanted = together[:, _LEVELS:], targets[:, _LEVELS:]
    odds = functional.binary_cross_entropy_with_logits(auxiliary_index, wanted, reduction="none")
    return (trust * torch.cat([levels, torch.where(_ODDS, odds, (auxiliary_index - wanted).square())], 1)).sum(1).mean()


def _by_kind() -> np.ndarray:
    """The order that takes units from expert by expert to the layer's: all side units, all whole, all joint."""
    return np.argsort(np.concatenate([np.repeat(range(3), region.units) for region in REGIONS]), stable=True)


def _head(network: Network) -> tuple[np.ndarray, np.ndarray]:
    shared = list(zip(network.experts, network.say, strict=True))
    weights = network.head.weight + torch.cat([expert.head.weight * say[:, None] for expert, say in shared], 1)
    return weights.numpy()[:, _by_kind()], (network.head.bias + sum(e.head.bias * say for e, say in shared)).numpy()


def _as_layer(network: Network, mean: np.ndarray, spread: np.ndarray, faces: np.ndarray) -> Backbone:
    """On raw features, with zeros where a unit does not read. The stand-in is fitted to `faces`."""
    parts = []
    for kind, first, width in (("side", 0, FEATURES), ("whole", 2 * FEATURES, ACTIVATIONS)):
        blocks = []
        for expert in network.experts:
            blocks.append(np.zeros((getattr(expert, kind).out_features, width), np.float32))
            blocks[-1][:, getattr(expert, f"{kind}_columns")] = getattr(expert, kind).weight
        weights = torch.tensor(np.vstack(blocks) / spread[first:][:width]).bfloat16().float().numpy()  # halves the file
        bias = np.concatenate([getattr(expert, kind).bias for expert in network.experts])
        parts += [weights, bias - weights.astype(float) @ mean[first:][:width]]
    kinds = np.concatenate([np.repeat(range(2), region.units[:2]) for region in REGIONS])
    joint = block_diag(*[expert.joint.weight for expert in network.experts])[:, np.argsort(kinds, stable=True)]
    sides = np.column_stack([Backbone(*parts[:2]).units(faces), np.ones(len(faces))])
    sums = faces[:, 2 * FEATURES :] @ parts[2].T + parts[3]
    stand_in = np.linalg.solve(sides.T @ sides + np.eye(sides.shape[1]), sides.T @ sums).T
    sided = network.side_head.weight.numpy()[[INTENSITIES.index(name) for name in SIDED_AUS]]
    joint_bias = np.concatenate([expert.joint.bias for expert in network.experts])
    return Backbone(*parts, joint, joint_bias, sided, stand_in, spread[:FEATURES])
