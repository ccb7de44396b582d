"""Giving each trial of a study one person's part of the picture, and making sure that no two subjects share theirs."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from rtau.adaptation.neutral import NeutralAuto, NeutralSpan
from rtau.batch.rows import TrialRequest, folded
from rtau.crops import NamedPerson
from rtau.errors import InputError
from rtau.files.spreadsheets import quoted


def with_people(trials: Sequence[TrialRequest], people: Sequence[NamedPerson]) -> list[TrialRequest]:
    """The trials under `--person`.

    One that has its own region keeps it, and one whose subject is among the `people` gets theirs. Any other becomes a
    trial for each of them. A subject that it names is then the group's, so that "pair3" gives "pair3 host".
    """
    crop_of = {folded(name): crop for name, crop in people}
    seated = []
    for trial in trials:
        if trial.crop or not people:
            seated.append(trial)
        elif folded(trial.subject) in crop_of:
            seated.append(_in_crop(trial, NamedPerson(trial.subject, crop_of[folded(trial.subject)])))
        else:
            seated += [_in_crop(trial, NamedPerson(f"{trial.subject} {name}".strip(), crop)) for name, crop in people]
    return seated


def refuse_shared_faces(trials: Sequence[TrialRequest]) -> None:
    """Two subjects in the same part of one video at the same time would both be given one person's numbers.

    The seconds around two subjects' markers may overlap a little.
    """
    by_picture = defaultdict(list)
    for trial in trials:
        if trial.subject:
            by_picture[os.path.abspath(trial.path), trial.crop].append(trial)  # noqa: PTH100 (a link keeps its name)
    for in_picture in by_picture.values():
        latest: dict[str, TrialRequest] = {}  # by subject, the trial so far that ends last
        for trial in sorted(in_picture, key=lambda trial: trial.span.start):
            latest = {subject: other for subject, other in latest.items() if other.span.end > trial.span.start}
            for other in latest.values():
                if other.subject != trial.subject and other.span.mostly_overlaps(trial.span):
                    raise _shared_face_error(other, trial)
            latest[trial.subject] = max(latest.get(trial.subject, trial), trial, key=lambda own: own.span.end)


def _in_crop(trial: TrialRequest, person: NamedPerson) -> TrialRequest:
    neutral = trial.neutral
    if isinstance(neutral, NeutralSpan | NeutralAuto) and neutral.crop is None:
        neutral = replace(neutral, crop=person.crop)
    return replace(trial, subject=person.name, crop=person.crop, neutral=neutral)


def _shared_face_error(first: TrialRequest, second: TrialRequest) -> InputError:
    clash = f"{quoted(second.subject)} is in the same video and seconds as {quoted(first.subject)} ({first.place})"
    advice = "say where each is in a column roi, such as left and right"
    return InputError(f"{second.place}: {clash}, so both would get one face's numbers; {advice}")
