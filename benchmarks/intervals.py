"""How often rtau's 95% intervals hold the true value, in simulated studies of 2 to 40 subjects.

    python -m benchmarks.intervals

rtau gives no interval below `MIN_SUBJECTS`. That limit is lifted here, to show why it is there.
"""

from collections.abc import Callable
from dataclasses import dataclass
from unittest.mock import patch

import numpy as np

from rtau.learn import intervals, metrics
from rtau.results import MAX_INTENSITY, Floats
from rtau.training.scores import MAIN_METRICS, aligned

SUBJECT_COUNTS = (2, 3, 4, 5, 8, 12, 20, 40)
POPULATION = 4000  # people, from whom each study draws its subjects
MAX_FRAMES = 120  # labelled, of one person
USUAL_FRAMES = 40


def _unequal_trials(rng: np.random.Generator) -> Floats:
    trials = rng.integers(1, 11, POPULATION)
    return rng.normal(2, 0.3, POPULATION) + rng.normal(0, 1 / np.sqrt(trials))


def _half_respond(rng: np.random.Generator) -> Floats:
    responds = rng.random(POPULATION) < 0.5
    return responds * rng.gamma(4, 0.3, POPULATION) + rng.gamma(2, 0.02, POPULATION)


# Each gives every person's mean intensity in a condition, or their change from a baseline.
SUBJECT_MEANS: dict[str, Callable[[np.random.Generator], Floats]] = {
    "normal": lambda rng: rng.normal(2, 0.5, POPULATION),
    "1 to 10 trials each": _unequal_trials,
    "skewed (exponential)": lambda rng: rng.exponential(0.5, POPULATION),
    "very skewed (log-normal)": lambda rng: 0.2 * rng.lognormal(0, 1, POPULATION),
    "half do not respond": _half_respond,
    "skewed change": lambda rng: rng.normal(0, 0.15, POPULATION) - rng.exponential(0.5, POPULATION),
}


@dataclass(frozen=True)
class LabelledPeople:
    """A kind of population for `rtau evaluate`. The model has its own gain, offset and noise for each person."""

    active_share: tuple[float, float]  # the beta distribution of the share of a person's frames that show the AU
    unequal: bool  # people have from 3 to MAX_FRAMES labelled frames

    def draw(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Labels and predictions, both (people, MAX_FRAMES). A frame without a label has NaN."""
        per_person = (POPULATION, 1)
        per_frame = (POPULATION, MAX_FRAMES)
        is_active = rng.random(per_frame) < rng.beta(*self.active_share, per_person)
        truth = is_active * rng.integers(1, 5, per_frame)
        gain = rng.normal(0.7, 0.2, per_person)
        offset = rng.exponential(0.25, per_person)
        noise = 0.3 * rng.lognormal(0, 0.4, per_person) * rng.normal(size=per_frame)
        predicted = np.clip(gain * truth + offset + noise, 0, MAX_INTENSITY)
        frame_counts = np.maximum(rng.lognormal(3, 0.9, per_person), 3) if self.unequal else USUAL_FRAMES
        return np.where(np.arange(MAX_FRAMES) < frame_counts, truth, np.nan), predicted


LABELLED_PEOPLE = {
    "common AU": LabelledPeople(active_share=(2, 3), unequal=False),
    "common AU, unequal subjects": LabelledPeople(active_share=(2, 3), unequal=True),
    "rare AU": LabelledPeople(active_share=(0.7, 4), unequal=False),
    "rare AU, unequal subjects": LabelledPeople(active_share=(0.7, 4), unequal=True),
}


def mean_coverage(population: str, subjects: int, studies: int = 4000) -> float:
    """The share of a study's intervals that hold the true mean."""
    rng = np.random.default_rng(0)
    people = SUBJECT_MEANS[population](rng)
    estimate = intervals.estimate_mean(rng.choice(people, (subjects, studies)))
    return _share_holding(people.mean(), estimate.low, estimate.high)


def metric_coverage(population: str, subjects: int, studies: int = 2000) -> dict[str, float]:
    """For each metric, the share of an evaluation's intervals that hold its value in the whole population."""
    rng = np.random.default_rng(0)
    truth, predicted = LABELLED_PEOPLE[population].draw(rng)
    chosen = rng.integers(POPULATION, size=(studies, subjects))
    # Each study is one output, so that one call gives all their intervals.
    found = metrics.intervals(
        truth[chosen].reshape(studies, -1).T,
        predicted[chosen].reshape(studies, -1).T,
        subjects=np.repeat(np.arange(subjects), MAX_FRAMES),
    )
    coverage = {}
    true_values = metrics.figures(truth.ravel(), predicted.ravel())
    for name in MAIN_METRICS:
        coverage[name] = _share_holding(true_values[name], *found[name].outputs.T)
    return coverage


def _share_holding(true_value: float, low: Floats, high: Floats) -> float:
    """Among the intervals that were given."""
    holds = (low <= true_value) & (true_value <= high)
    return float(holds[~np.isnan(low)].mean())


def main() -> None:
    table = [["subjects", *map(str, SUBJECT_COUNTS)]]
    with patch.object(intervals, "MIN_SUBJECTS", 2), patch.object(metrics, "MIN_SUBJECTS", 2):
        for population in SUBJECT_MEANS:
            cells = [f"{mean_coverage(population, count):.0%}" for count in SUBJECT_COUNTS]
            table.append([f"mean: {population}", *cells])
        for population in LABELLED_PEOPLE:
            by_count = [metric_coverage(population, count) for count in SUBJECT_COUNTS]
            for metric in MAIN_METRICS:
                cells = [f"{coverage[metric]:.0%}" for coverage in by_count]
                table.append([f"{metric.upper()}: {population}", *cells])
    print("\n".join(aligned(table)))


if __name__ == "__main__":
    main()
