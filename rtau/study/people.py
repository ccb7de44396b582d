"""Named people in a study. A table that holds several of them counts as a trial for each."""

from collections.abc import Iterable
from dataclasses import replace

from rtau.study.listing import readable_sidecar
from rtau.study.trial import Trial


def one_trial_a_person(trials: Iterable[Trial]) -> list[Trial]:
    """The trials, with each of a plain folder's named people as a subject. A study's tables hold one person each."""
    apart = []
    for trial in trials:
        sidecar = readable_sidecar(trial.table) if trial.table and "trial" not in trial.labels else None
        people = sidecar.people if sidecar else ()
        # Each one's own rows show whether someone else took their place.
        notices = tuple(notice for notice in trial.notices if notice.code != "person-changed")
        for name, _ in people:
            apart.append(replace(trial, labels={**trial.labels, "subject": name}, notices=notices, person=name))
        if not people:
            apart.append(trial)
    return apart
