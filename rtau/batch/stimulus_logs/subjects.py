"""Telling that `1`, `01`, `P01` and `sub-01` are one person, and which person a file is named after."""

import re
from collections.abc import Iterable, Sequence

from rtau.batch.rows import folded

_WORD = "(?:participant|subject|subj|sub)"
_LETTERS = "(?:pp|vp|id|p|s)"  # that only say "a person". Others, such as the C of C01, may be a group
_GAP = "[-_ ]?"
_BEGINS = r"(?<![^\W_])"
_ENDS = r"(?![^\W_])"

# pandas writes 1 as 1.0 in a column that has blanks.
_NUMBERED = re.compile(rf"(?:{_WORD}{_GAP})?(?:({_LETTERS}){_GAP})?0*([0-9]+)(?:[.,]0)?")
_BIDS_ENTITY = re.compile(r"(?:^|_)(sub|ses|task|acq|run)-([^\W_]+)")

# How a file's name gives a person, from the surest way down: in `P01_S2`, S2 is a session.
_SURE_NAMES = (
    re.compile(rf"(?i){_BEGINS}sub-[^\W_]+"),
    re.compile(f"(?i){_BEGINS}{_WORD}{_GAP}{_LETTERS}?[0-9]+{_ENDS}"),
    re.compile(f"(?i){_BEGINS}(?:pp|vp|id|p){_GAP}[0-9]+{_ENDS}"),
)
_LIKELY_NAMES = (
    re.compile(f"(?i){_BEGINS}s{_GAP}[0-9]+{_ENDS}"),
    re.compile(f"^[0-9]+{_ENDS}(?![-.][0-9])"),  # a leading number, unless it begins a date
)


def same_subjects(subject: str, known: Iterable[str]) -> list[str]:
    """Those of `known` that are spelt as `subject` in any case; or if none is, those that may be the same person."""
    distinct = list(dict.fromkeys(filter(None, known)))
    spelling = folded(subject)
    exact = [name for name in distinct if folded(name) == spelling]
    return exact or [name for name in distinct if may_be_same(subject, name)]


def may_be_same(first: str, second: str) -> bool:
    """Whether two ids differ only by leading zeros, `sub-`, or a letter that one of them lacks. P01 is not S01."""
    first_number = _NUMBERED.fullmatch(folded(first))
    second_number = _NUMBERED.fullmatch(folded(second))
    if not first_number or not second_number:
        return folded(first).removeprefix("sub-") == folded(second).removeprefix("sub-")
    letters = {first_number[1], second_number[1]} - {None}
    return first_number[2] == second_number[2] and len(letters) <= 1


def is_numbered(subject: str) -> bool:
    """Whether it is such as `7`, `P07` or `sub-07`, rather than such as `alice` or `C07`."""
    return _NUMBERED.fullmatch(folded(subject)) is not None


def subject_in(names: Sequence[str], *, only_if_sure: bool = False) -> str:
    """The id in a file's stem or else its folders' names, or "". Other numbers, such as a take's, are passed over."""
    for pattern in _SURE_NAMES if only_if_sure else _SURE_NAMES + _LIKELY_NAMES:
        for name in names:
            if match := pattern.search(name):
                return match[0]
    return ""


def mentions(names: Iterable[str], subject: str) -> bool:
    """Whether a file's stem or a folder's name has `subject` as a whole word."""
    whole_word = re.compile(_BEGINS + re.escape(folded(subject).removeprefix("sub-")) + _ENDS)
    return any(whole_word.search(folded(name)) for name in names)


def are_named_alike(first: str, second: str) -> bool:
    """Whether two names differ at most in their digits, as `S07` and `S01` do."""
    return re.sub("[0-9]", "0", folded(first)) == re.sub("[0-9]", "0", folded(second))


def session_in(stem: str) -> str:
    """The session in a BIDS name, or ""."""
    return dict(_BIDS_ENTITY.findall(folded(stem))).get("ses", "")


def are_of_one_run(first_stem: str, second_stem: str) -> bool:
    """False if two BIDS names give different sessions, tasks, acquisitions or runs."""
    first = dict(_BIDS_ENTITY.findall(folded(first_stem)))
    second = dict(_BIDS_ENTITY.findall(folded(second_stem)))
    shared = (first.keys() & second.keys()) - {"sub"}
    return all(first[entity].lstrip("0") == second[entity].lstrip("0") for entity in shared)
