"""What the experiments share: one split by subject, draws of labels, and KJRE's two forms on single frames."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from rtau.datasets.labels import read_labels
from rtau.learn.basis import BasisFit, fit_basis
from rtau.learn.head import fit_heads
from rtau.learn.methods import find_method
from rtau.learn.segments import stack_segments
from rtau.learn.settings import BasisSettings, HeadSettings
from rtau.model.head_group import view_of
from rtau.results import MAX_INTENSITY, Floats, Progress
from rtau.training.corpus import Corpus, load_corpus
from rtau.training.evaluate import draw_labels, subject_folds
from rtau.training.frames import TrainingFrames
from rtau.training.scores import METRICS
from rtau.training.train import SHARED_BASIS, shared_head

COMMON_AUS = ("AU04", "AU06", "AU07", "AU10", "AU12", "AU17", "AU25", "AU45")  # those most often active
VIDEO_STRIDE = 4  # a trial takes every fourth training video
PAPER_SHARE = 0.06


class Finding(NamedTuple):
    table: list[list[str]]  # the first row is the header
    figure: Figure


@dataclass(frozen=True)
class Form:
    """KJRE's settings. `shared` is `rtau train`'s one basis for all outputs, and not the paper's one for each."""

    shared: bool
    basis: BasisSettings
    head: HeadSettings


@dataclass(frozen=True)
class Trial:
    """Training frames, and the test people's labelled frames on the same scale."""

    frames: TrainingFrames
    z: Floats
    truth: Floats

    @classmethod
    def of(cls, training: Corpus, test: Corpus) -> "Trial":
        frames = TrainingFrames.of(training, None, shared_head(len(training.labels)).ridge)
        return cls(frames, (view_of(test.features, frames.view) - frames.mean) / frames.scale, test.labels.values)

    @property
    def forms(self) -> dict[str, Form]:
        return {
            "shared": Form(True, SHARED_BASIS, shared_head(self.frames.labelled_count)),
            "per-au": Form(False, BasisSettings(), HeadSettings()),
        }

    @property
    def outputs(self) -> range:
        return range(len(self.frames.names))

    def basis(self, output: int | None, settings: BasisSettings, start: BasisFit | None = None) -> BasisFit:
        """The ADMM for one output or, for None, for total intensity."""
        frames = self.frames
        target = frames.total_intensity if output is None else frames.labels[: frames.labelled_count, output]
        known = np.flatnonzero(np.isfinite(target))
        video = stack_segments(frames.z, frames.segments(output))
        return fit_basis(frames.z[known], target[known], *video, settings, start)

    def kjre(self, form: Form) -> Floats:
        """The test frames' scores (n, outputs)."""
        frames, scores = self.frames, []
        for outputs in [list(self.outputs)] if form.shared else [[output] for output in self.outputs]:
            fit = self.basis(None if form.shared else outputs[0], form.basis)
            segments = [frames.segments(output) for output in outputs]
            heads = fit_heads(fit.encode(frames.z), frames.labels[:, outputs], form.head, segments)
            scores.append(heads.predict(fit.encode(self.z)))
        return np.hstack(scores)

    def method(self, name: str) -> Floats:
        """The test frames' scores by any other method."""
        frames, method = self.frames, find_method(name)
        fitted = [method.fit(frames.z, frames.labels[:, output], frames.segments(output)) for output in self.outputs]
        return np.column_stack([predictor.predict(self.z) for predictor in fitted])

    def figures(self, scores: Floats) -> Floats:
        return mean_figures(self.truth.T, np.clip(scores, 0, MAX_INTENSITY).T)


@dataclass(frozen=True)
class Study:
    """The test people are the last two of five folds. `rtau train`'s plain head was tuned on the other three."""

    data: Path
    training: Corpus
    test: Corpus

    @classmethod
    def load(cls, data: Path, progress: Progress) -> "Study":
        labels = read_labels(data / "labels.csv")
        tested = frozenset().union(*subject_folds(labels, 5)[3:])
        corpus = load_corpus(labels, progress=progress)
        return cls(data, corpus.of_subjects(set(labels.subjects) - tested), corpus.of_subjects(tested))

    @cached_property
    def common(self) -> list[bool]:
        return [name in COMMON_AUS for name in self.training.labels.names]

    def trial(self, share: float, seed: int = 0, video: bool = True) -> Trial:
        """The common AUs, with a draw of the labels and of the videos."""
        training, test = (replace(each, labels=each.labels.only(self.common)) for each in (self.training, self.test))
        training = training.with_labels(draw_labels(len(training.labels), share, seed))
        clips = training.clips[seed % VIDEO_STRIDE :: VIDEO_STRIDE] if video else ()
        return Trial.of(replace(training, clips=clips), test)


def mean_figures(truths: Floats | list[Floats], scores: Floats | list[Floats]) -> Floats:
    """Mean ICC, PCC and MAE over pairs of rows. A correlation with a constant counts as 0."""
    return np.nan_to_num([list(map(metric, truths, scores)) for metric in METRICS.values()]).mean(axis=1)
