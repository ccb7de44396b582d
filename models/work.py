"""The folder in which a rebuild keeps each finished step. The benchmarks read it too."""

from pathlib import Path

from models.rows import FOLDS
from rtau import Model


def shard_files(work: Path, prefix: str = "") -> list[Path]:
    """The files of features, or those of one data set, such as "talk"."""
    return sorted((work / "features").glob(f"{prefix}*.npz"))


def model_file(work: Path, fold: int | None) -> Path:
    """Of the model that was trained without `fold`, or for None on all folds."""
    return work / ("all-folds.npz" if fold is None else f"without-fold-{fold}.npz")


def held_out(work: Path) -> dict[int, Model]:
    """For each fold, the model that never saw it."""
    return {fold: Model.load(model_file(work, fold)) for fold in range(FOLDS)}
