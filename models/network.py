"""Learning the layer: a small network, whose own heads are then replaced by KJRE's. Only this file needs PyTorch."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from models.rows import INTENSITIES, OUTPUTS, Rows
from rtau.face.features import FEATURES
from rtau.face.mesh import ACTIVATIONS
from rtau.face.recipes import sides_of
from rtau.model.layer import Layer
from rtau.results import AUS, SIDED_AUS

SIDE, WHOLE, JOINT = 256, 192, 256  # units
SHARES = {"fairface": 0.5, "pedfe": 0.42, "talk": 0.05, "london": 0.03}  # of a batch
BATCH = 128
LEVELS = len(INTENSITIES)
_ODDS = [name.startswith(("hidden", "eye")) for name in OUTPUTS[LEVELS:]]


@dataclass(frozen=True)
class Schedule:
    steps: int = 1500
    rate: float = 1.5e-3
    decay: float = 0.3
    input_dropout: float = 0.2
    unit_dropout: float = 0.2


class Network(nn.Module):
    """Takes standardised features, and gives `OUTPUTS`, and the intensities that each side shows alone."""

    def __init__(self, mean: np.ndarray, spread: np.ndarray) -> None:
        super().__init__()
        self.mean, self.spread = nn.Buffer(torch.tensor(mean)), nn.Buffer(torch.tensor(spread))
        self.side, self.whole = nn.Linear(FEATURES, SIDE), nn.Linear(ACTIVATIONS, WHOLE)
        self.joint = nn.Linear(SIDE + WHOLE, JOINT)
        self.head, self.side_head = nn.Linear(SIDE + WHOLE + JOINT, len(OUTPUTS)), nn.Linear(SIDE, LEVELS)

    def standardise(self, features: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(features).float().sub_(self.mean).div_(self.spread)

    def forward(self, z: torch.Tensor, dropout: float = 0) -> tuple[torch.Tensor, torch.Tensor]:
        sides = self.side(z[:, : 2 * FEATURES].reshape(-1, 2, FEATURES)).relu()
        both = functional.dropout(torch.cat([sides.mean(1), self.whole(z[:, 2 * FEATURES :]).relu()], 1), dropout)
        units = torch.cat([both, functional.dropout(self.joint(both).relu(), dropout)], 1)
        return self.head(units), self.side_head(sides)

    @torch.no_grad()
    def scores(self, features: np.ndarray, rows: np.ndarray) -> np.ndarray:
        batches = np.array_split(rows, len(rows) // 1024 + 1)
        return np.concatenate([self(self.standardise(features[batch]))[0] for batch in batches])


def new_network(rows: Rows, training: np.ndarray) -> Network:
    sample = rows.features[training[:: len(training) // 10_000 + 1]].astype(np.float32)
    sides, activations = sides_of(sample).reshape(-1, FEATURES), sample[:, 2 * FEATURES :]
    mean = np.concatenate([sides.mean(axis=0)] * 2 + [activations.mean(axis=0)])
    floored = np.maximum(activations.std(axis=0), 0.2 * np.median(activations.std(axis=0)))
    return Network(mean, np.maximum(np.concatenate([sides.std(axis=0)] * 2 + [floored]), 1e-3))


def fit_network(rows: Rows, training: np.ndarray, schedule: Schedule, seed: int) -> Network:
    torch.manual_seed(seed)
    rng, network = np.random.default_rng(seed), new_network(rows, training)
    sets = rows.table.set.iloc[training]
    chances = (sets.map(SHARES) / sets.map(sets.value_counts())).to_numpy()
    spreads = np.nanstd(rows.targets[training, :LEVELS], axis=0)
    trust = np.r_[np.where(np.arange(LEVELS) < len(AUS), 1, 0.5) / spreads / np.mean(1 / spreads[: len(AUS)]), [1] * 6]
    weights = torch.tensor(np.isfinite(rows.targets) * trust).float()
    targets = torch.tensor(np.nan_to_num(rows.targets))
    groups = [[each for each in network.parameters() if each.ndim == dimensions] for dimensions in (2, 1)]
    optimiser = torch.optim.AdamW(
        [{"params": groups[0]}, {"params": groups[1], "weight_decay": 0}],
        betas=(0.9, 0.99),
        weight_decay=schedule.decay,
        fused=True,
    )
    masks = functional.dropout(torch.ones(8 * BATCH, len(network.mean)), schedule.input_dropout)
    for step, batch in enumerate(rng.choice(training, (schedule.steps, BATCH), p=chances / chances.sum()), 1):
        for group in optimiser.param_groups:
            group["lr"] = schedule.rate * min(20 * step / schedule.steps, 1.02 - step / schedule.steps)
        z = network.standardise(rows.features[batch]) * masks[rng.integers(7 * BATCH) :][:BATCH]
        loss = _loss(*network(z, schedule.unit_dropout), targets[batch], weights[batch])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    return network


def _loss(scores: torch.Tensor, sides: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    def censored(given: torch.Tensor) -> torch.Tensor:
        levels = targets[:, :LEVELS]
        return torch.where(levels > 0, given - levels, given.relu()).square() / 2

    levels = censored(scores[:, :LEVELS]) + 0.15 * (censored(sides[:, 0]) + censored(sides[:, 1]))
    cues, wanted = scores[:, LEVELS:], targets[:, LEVELS:]
    odds = functional.binary_cross_entropy_with_logits(cues, wanted, reduction="none")
    return (
        (weights * torch.cat([levels, torch.where(torch.tensor(_ODDS), odds, (cues - wanted).square())], 1))
        .sum(1)
        .mean()
    )


def as_layer(network: Network, faces: np.ndarray) -> tuple[Layer, np.ndarray, np.ndarray]:
    """The network on raw features, and its head's weights and bias. The stand-in is fitted to the features `faces`."""
    parts = {name: value.numpy() for name, value in network.state_dict().items()}
    folded = []
    for name, columns in (("side", np.s_[:FEATURES]), ("whole", np.s_[2 * FEATURES :])):
        weights = _shortened(parts[f"{name}.weight"] / parts["spread"][columns])
        folded += [weights, parts[f"{name}.bias"] - weights.astype(float) @ parts["mean"][columns]]
    faces = faces.astype(np.float32)
    sides = np.column_stack([Layer(*folded[:2]).units(faces), np.ones(len(faces))]).astype(float)
    sums = faces[:, 2 * FEATURES :] @ folded[2].T + folded[3]
    stand_in = np.linalg.solve(sides.T @ sides + np.eye(SIDE + 1), sides.T @ sums).T
    sided = parts["side_head.weight"][[INTENSITIES.index(name) for name in SIDED_AUS]]
    joint = _shortened(parts["joint.weight"]), parts["joint.bias"]
    return Layer(*folded, *joint, sided, stand_in, parts["spread"][:FEATURES]), parts["head.weight"], parts["head.bias"]


def _shortened(weights: np.ndarray) -> np.ndarray:
    """With eight bits of each number's digits, which halves the file."""
    return torch.tensor(weights).bfloat16().float().numpy()
