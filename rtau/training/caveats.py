"""What a model's scores need said beside them, if it has learnt from the people that it is scored on."""

import logging

from rtau.datasets.labels import Labels
from rtau.files.spreadsheets import quoted
from rtau.model.frozen import Model
from rtau.training.overlap import adapted_subjects, seen_subjects

log = logging.getLogger(__name__)

MAX_NAMED_SUBJECTS = 3  # in a warning


def check_overlap(model: Model, labels: Labels) -> list[str]:
    """Warn where the scores will be too good. Returns the sentences that a paper needs, which name nobody."""
    caveats = []
    trained_on = seen_subjects(model, labels)
    if trained_on:
        _warn_of_training(sorted(trained_on), len(set(labels.subjects)))
        caveats.append("The model had been trained on people who were also scored.")

    adapted_to = adapted_subjects(model, labels)
    adaptable_frames = labels.take(~labels.is_checking)  # no model learns from a checking frame
    may_know_scored_frames = not adapted_to.isdisjoint(adaptable_frames.subjects)
    if may_know_scored_frames:
        log.warning(
            "the model was adapted to some of these subjects, so its scores may not hold for other people, and are "
            "too good on any frame that it was adapted to"
        )
        caveats.append("The model had been adapted to people who were also scored, perhaps on the scored frames.")
    elif adapted_to:
        caveats.append("The model had been adapted to people who were also scored. Only checking frames were scored.")
    return caveats


def _warn_of_training(subjects: list[str], subject_count: int) -> None:
    named = [quoted(subject) for subject in subjects[:MAX_NAMED_SUBJECTS]]
    if len(subjects) > MAX_NAMED_SUBJECTS:
        named.append("...")
    log.warning(
        "the model was trained on %d of these %d subjects, going by their names or videos (%s), so its scores here "
        "are too good; score other people, or use --folds",
        len(subjects),
        subject_count,
        ", ".join(named),
    )
