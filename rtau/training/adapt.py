"""Adapting a trained model to a study's own labels."""

import logging
import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from rtau.adaptation.warm_start import Adaptation, WarmStart, adaptable_heads
from rtau.datasets.labels import Labels, read_labels
from rtau.errors import InputError
from rtau.files import PathLike
from rtau.learn.arrays import Indices
from rtau.learn.segments import consecutive_segments
from rtau.model.frozen import Model, as_model
from rtau.results import Floats, Progress, silent
from rtau.training.corpus import Corpus, load_corpus
from rtau.training.overlap import training_marks
from rtau.training.replay import replay
from rtau.training.scores import scores
from rtau.version import __version__

log = logging.getLogger(__name__)

FOLDS = 5
NEAR_FRAMES = 15  # labelled frames that lie this close are nearly one picture, so they share a fold
MAX_LABELLED_FRAMES = 2000  # these and the next keep a fit within seconds
MAX_VIDEO_FRAMES = 4000


def adapt(
    labels: PathLike,
    *,
    model: Model | PathLike | None = None,
    root: PathLike | None = None,
    unlabelled: PathLike | Iterable[PathLike] = (),
) -> Model:
    """Adapt a model to your own labelled frames, of which a hundred go a long way.

    The result keeps every output. One that has no labels does not change, and nor does one that cross-validation does
    not show to be better. Frames that `rtau review` chose for checking are left out of the fit.

    Args:
        labels: a label file, such as `rtau review` writes.
        model: where to start: a model or its file. Leave it out for the default model.
        root: the folder that the label file's paths start from, if it is not the file's own.
        unlabelled: more videos of the same study, or folders of them.

    Returns:
        The adapted model. The last entry of its `card["adapted"]` says what changed, and by how much it helped.

    Raises:
        InputError: the label file or a video cannot be read, or there is no label for any of the model's AUs.
        ModelError: the model's file cannot be used.
        SettingError: the model was not trained with KJRE.

    Examples:
        >>> mine = rtau.adapt("labels.csv")
        >>> table = rtau.process("talk.mp4", model=mine)
    """
    videos = [unlabelled] if isinstance(unlabelled, str | os.PathLike) else list(unlabelled)
    return adapt_to_labels(as_model(model), read_labels(labels, root), videos)


def adapt_to_labels(
    model: Model, labels: Labels, unlabelled: Iterable[PathLike] = (), progress: Progress = silent
) -> Model:
    """`adapt`, for labels that have been read."""
    labels = _usable_labels(model, labels)
    corpus = load_corpus(labels, unlabelled, whole=False, progress=progress)
    _require_frames_to_fit(corpus.labels)
    progress("Adapting", 0, None)
    fitted = corpus.with_labels(~corpus.labels.is_checking)
    adaptation = fit_adaptation(model, fitted)

    record = _record(model, fitted.labels, adaptation)
    if corpus.labels.is_checking.any():
        checking = corpus.with_labels(corpus.labels.is_checking)
        before = scores(checking.labels, replay(model, checking))
        after = scores(checking.labels, replay(adaptation.model, checking))
        record["checking"] = {"before": before, "after": after}
    earlier = model.card.get("adapted")
    records = [*earlier, record] if isinstance(earlier, list) else [record]
    return replace(adaptation.model, card={**model.card, "adapted": records})


def fit_adaptation(model: Model, corpus: Corpus, *, moves_basis: bool = True) -> Adaptation:
    """The warm start on a corpus's labelled frames and its video. `moves_basis` is as for `WarmStart.fit`."""
    stretches = _video_stretches(corpus)
    count = len(corpus.labels)
    features = np.concatenate([corpus.features, *stretches], dtype=np.float32)
    rows = [count + stretch for stretch in consecutive_segments([len(stretch) for stretch in stretches])]
    start = WarmStart(model, features, rows)

    targets = np.full(start.scores.shape, np.nan)
    for name, values in zip(corpus.labels.names, corpus.labels.values.T, strict=True):
        targets[:count, start.names.index(name)] = values
    folds = np.pad(_folds(corpus.labels), (0, len(features) - count))
    return start.fit(targets, folds, moves_basis=moves_basis)


def _usable_labels(model: Model, labels: Labels) -> Labels:
    """Only the outputs that can be adapted, and no more frames than a fit takes. This reads no video."""
    adaptable = {name for entry in adaptable_heads(model) for name in entry.heads.names}
    others = [name for name in labels.names if name not in adaptable]
    if others:
        cause = f"{labels.path} labels {', '.join(others)}, which the model has no trained AU for"
        if len(others) == len(labels.names):
            raise InputError(f"{cause}; learn a new output with rtau train or rtau teach")
        log.warning("%s; adapting the rest", cause)
    labels = labels.with_outputs([name in adaptable for name in labels.names]).without_blank_rows()
    _require_frames_to_fit(labels)

    fitted_rows = np.flatnonzero(~labels.is_checking)
    if len(fitted_rows) <= MAX_LABELLED_FRAMES:
        return labels
    message = "%s has %d labelled frames; adapting to %d of them, evenly spread. rtau train can use them all"
    log.warning(message, labels.path, len(fitted_rows), MAX_LABELLED_FRAMES)
    is_kept = labels.is_checking
    is_kept[fitted_rows[np.linspace(0, len(fitted_rows) - 1, MAX_LABELLED_FRAMES).astype(int)]] = True
    return labels.take(is_kept)


def _require_frames_to_fit(labels: Labels) -> None:
    if labels.is_checking.all():
        raise InputError(f"{labels.path} has only checking frames so far, and those are never adapted to; code more")


def _video_stretches(corpus: Corpus) -> list[Floats]:
    """The features of runs of unlabelled frames. If there are too many, a random share of the runs."""
    stretches = [(clip, rows) for clip in corpus.clips for rows in clip.stretches if len(rows) > 1]
    kept = []
    room = MAX_VIDEO_FRAMES
    for index in np.random.default_rng(0).permutation(len(stretches)):
        clip, rows = stretches[index]
        if room > 0:
            kept.append(clip.features[rows[:room]])
            room -= len(rows)
    return kept


def _folds(labels: Labels) -> Indices:
    """(n,) each labelled frame's fold. Groups of near frames are dealt round."""
    places = [(str(video), str(crop)) for video, crop in labels.footage]
    folds = np.empty(len(labels), np.intp)
    group_starts: dict[tuple[str, str], int] = {}  # by place, the first frame of its latest group
    group_count = 0
    for place, frame, row in sorted(zip(places, labels.frames, range(len(labels)), strict=True)):
        if frame - group_starts.get(place, -NEAR_FRAMES) >= NEAR_FRAMES:
            group_starts[place] = frame
            group_count += 1
        folds[row] = group_count % FOLDS
    return folds


def _record(model: Model, labels: Labels, adaptation: Adaptation) -> dict[str, Any]:
    """What the card says of one adaptation."""
    outputs = {}
    for name, check in adaptation.checks.items():
        outputs[name] = {
            "n": check.label_count,
            "mae_before": check.error_before,
            "mae_after": check.error_after,
            "changed": name in adaptation.changed,
        }
    return {
        "rtau_version": __version__,
        "from": model.hash,
        "labels": labels.path.name,
        "labelled_frames": len(labels),
        "subjects": len(set(labels.subjects)),
        "outputs": outputs,
        **training_marks(labels.subjects, labels.videos),
    }
