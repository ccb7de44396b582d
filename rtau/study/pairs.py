"""Which faces of a study were together, and how their clocks relate."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from rtau.errors import SettingError
from rtau.files.spreadsheets import own_cell, to_number
from rtau.study.measured import MeasuredTrial

# A manifest's own columns, for people who were recorded apart.
PAIR = "pair"
PAIR_OFFSET = "pair_offset"
NO_PAIR = "the study has no two people who were together; name them with --person, or give a manifest a roi or a pair"

MAX_GROUP = 8  # faces of one table, of which every two make a pair
MIN_TRACKED = 0.5  # of a table's frames. A face that is seen in fewer is a passer-by


@dataclass(frozen=True)
class Partner:
    """One face of one trial."""

    position: int  # of the trial, in the study
    face_id: int
    name: str
    offset_s: float = 0.0  # what the pair's shared clock reads at the video's first frame


Pair = tuple[Partner, Partner]


def find_pairs(trials: Sequence[MeasuredTrial]) -> list[Pair]:
    """Any two faces of one table, and two subjects at one time whose trials share a video or the column `PAIR`."""
    pairs: list[Pair] = []
    groups: dict[Hashable, list[Partner]] = defaultdict(list)
    for position, measured in enumerate(trials):
        if measured.faces:
            pairs += combinations(_faces_together(position, measured), 2)
            offset_s = _offset_s(measured)
            groups[_group_of(measured)].append(_subject(position, measured, offset_s))
    for partners in groups.values():
        pairs += _at_one_time(partners, trials)
    return sorted(pairs, key=lambda pair: (pair[0].position, pair[1].position))


def named_pair(trials: Sequence[MeasuredTrial], between: object, offset_s: float) -> Pair:
    """The two trials that a user names, each by its number, its subject or its video."""
    if isinstance(between, str) or not isinstance(between, Sequence) or len(between) != 2:
        raise SettingError(f"between is {between!r:.60}, but it must name two trials, such as (1, 2) or ('Ann', 'Ben')")
    first, second = (_position_of(name, trials) for name in between)
    if first == second:
        raise SettingError("between names one trial twice")
    return _subject(first, trials[first], 0.0), _subject(second, trials[second], offset_s)


def _position_of(name: object, trials: Sequence[MeasuredTrial]) -> int:
    found = []
    for position, measured in enumerate(trials):
        labels = measured.trial.labels
        if measured.faces and name in (labels.get("trial", position + 1), labels.get("subject"), labels["video"]):
            found.append(position)
    if len(found) != 1:
        raise SettingError(f"{len(found)} trials with a table answer to {name!r:.60}; give a number from Study.trials")
    return found[0]


def _subject(position: int, measured: MeasuredTrial, offset_s: float) -> Partner:
    labels = measured.trial.labels
    return Partner(position, int(measured.faces[0]["face_id"]), str(labels.get("subject") or labels["video"]), offset_s)


def _faces_together(position: int, measured: MeasuredTrial) -> list[Partner]:
    present = [int(face["face_id"]) for face in measured.faces if face["tracked"] > MIN_TRACKED]
    return [Partner(position, face_id, f"face {face_id}") for face_id in present[:MAX_GROUP]]


def _group_of(measured: MeasuredTrial) -> Hashable:
    """The same for trials that may have been at one time."""
    labels = measured.trial.labels
    pair = own_cell(labels, PAIR)
    if pair:
        return PAIR, pair, labels.get("condition")
    is_named = measured.sidecar is not None and bool(measured.sidecar.people)
    return labels["video"] if is_named else measured.trial.table


def _offset_s(measured: MeasuredTrial) -> float:
    offset_s = to_number(measured.trial.title, PAIR_OFFSET, own_cell(measured.trial.labels, PAIR_OFFSET))
    return 0.0 if math.isnan(offset_s) else offset_s


def _at_one_time(partners: list[Partner], trials: Sequence[MeasuredTrial]) -> Iterator[Pair]:
    """The pairs of different subjects who share at least half of the shorter one's seconds."""
    spans = {partner: trials[partner.position].trial.span.shifted(partner.offset_s) for partner in partners}
    under_way: list[Partner] = []
    for partner in sorted(partners, key=lambda partner: spans[partner].start):
        under_way = [other for other in under_way if spans[other].end > spans[partner].start]
        for other in under_way:
            if other.name != partner.name and spans[other].mostly_overlaps(spans[partner]):
                yield (other, partner) if other.position < partner.position else (partner, other)
        under_way.append(partner)
