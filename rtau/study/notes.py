"""The notes on a trial: what rtau finds wrong with it, and which of that keeps it out of comparisons."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rtau.events.frame_rate import low_rate_notice
from rtau.files.sidecar import Sidecar
from rtau.notices import Notice
from rtau.results import PARTS
from rtau.study.trial_table import TrialTable

MIN_CLEAR = 0.8  # the share of a trial's frames in which its face, and a compared measure's part, must be clear
MAX_NOTES_PER_CODE = 3  # enough to show what is wrong; the rest are counted
SEPARATOR = " | "  # between the notes in one cell of the summary

_PER_TRIAL_SETTINGS = ("start", "end", "neutral", "people")


@dataclass(frozen=True)
class NoteKind:
    """What a notice's code means for a study.

    Attributes:
        label: a few words under which to count such notes.
        unusable: whether it keeps the trial out of comparisons.
    """

    label: str
    unusable: bool


_OTHER_KIND = NoteKind("other notes", unusable=False)

# A trial is unusable if much of it is missing, if it may show someone else, or if its numbers are on another scale
# than the other trials', as they are after a calibration that went wrong. Every code that reading a recording can give
# is listed. Any other, such as one of a later release, is only worth a look.
KINDS = {
    "failed": NoteKind("failed", unusable=True),
    "table-missing": NoteKind("failed", unusable=True),
    "not-processed": NoteKind("not processed yet", unusable=True),
    "no-face": NoteKind("too few clear frames", unusable=True),
    "too-few-clear": NoteKind("too few clear frames", unusable=True),
    "person-changed": NoteKind("person changed", unusable=True),
    "video-cut-off": NoteKind("cut off", unusable=True),
    "video-unreadable": NoteKind("cut off", unusable=True),
    "trial-cut-off": NoteKind("cut off", unusable=True),
    "table-cut-off": NoteKind("cut off", unusable=True),
    "image-animated": NoteKind("cut off", unusable=True),  # only its first picture was read
    "video-damaged": NoteKind("damaged", unusable=True),  # missing frames do not count against the clear share
    "stream-dropped": NoteKind("damaged", unusable=True),
    "neutral-not-at-rest": NoteKind("doubtful neutral", unusable=True),
    "neutral-doubtful": NoteKind("doubtful neutral", unusable=True),
    "neutral-unused": NoteKind("uncalibrated", unusable=True),  # these three have a neutral in their settings
    "calibration-refused": NoteKind("uncalibrated", unusable=True),
    "calibration-no-face": NoteKind("uncalibrated", unusable=True),
    "uncalibrated": NoteKind("uncalibrated", unusable=True),
    "other-model": NoteKind("another model", unusable=True),
    "left-uncalibrated": NoteKind("uncalibrated", unusable=False),  # among calibrated trials it is also "uncalibrated"
    "other-settings": NoteKind("other settings", unusable=False),
    "table-outdated": NoteKind("other settings", unusable=False),
    "video-missing": NoteKind("video missing", unusable=False),
    "part-hidden": _OTHER_KIND,  # only the measures that need that part are left out
    "neutral-part-hidden": _OTHER_KIND,
    "low-frame-rate": _OTHER_KIND,
    "others-in-view": _OTHER_KIND,
    "larger-face": _OTHER_KIND,
    "bystander-not-read": _OTHER_KIND,  # the frames without the subject count against the clear share
    "clock-jump": _OTHER_KIND,
    "image-unreadable": _OTHER_KIND,
    "sequence-numbers": _OTHER_KIND,
    "video-resized": _OTHER_KIND,
    "video-tracks": _OTHER_KIND,
    "camera-size": _OTHER_KIND,
    "camera-rate": _OTHER_KIND,
}


def kind_of(notice: Notice) -> NoteKind:
    return KINDS.get(notice.code, _OTHER_KIND)


def is_usable(notices: Iterable[Notice]) -> bool:
    """Whether a trial with these notices may be compared with others."""
    return not any(kind_of(notice).unusable for notice in notices)


def bounded(notices: Iterable[Notice], counts: Mapping[str, int] | None = None) -> tuple[Notice, ...]:
    """The first few notices of each code, followed by one that counts the rest.

    `counts` says how many there were of each code, if `notices` has been cut short already.
    """
    by_code: dict[str, list[Notice]] = {}
    for notice in dict.fromkeys(notices):
        by_code.setdefault(notice.code, []).append(notice)
    kept = []
    for code, alike in by_code.items():
        total = max(len(alike), (counts or {}).get(code, 0))
        kept += alike[:MAX_NOTES_PER_CODE]
        if total > MAX_NOTES_PER_CODE:
            kept.append(Notice(code, f"and {total - MAX_NOTES_PER_CODE:,} more of this kind, {total:,} in all"))
    return tuple(kept)


def about_table(table: TrialTable) -> list[Notice]:
    """What the table itself shows, beyond what its run warned of. It holds for every face in it."""
    notices = []
    if table.table.attrs.get("finished") is False:
        notices.append(Notice("table-cut-off", "the table is cut off: its run stopped early, or rows were removed"))
    if table.has_clock:
        notices += _person_changes(table)[:1]
        notices += _low_frame_rate(table)
    told_by_run = {notice.code for notice in table.trial.notices}
    return [notice for notice in notices if notice.code not in told_by_run]


def about_face(cells: Mapping[str, float]) -> list[Notice]:
    """From the shares of the frames, 0-1, in the face's row of the summary."""
    if cells["clear"] < MIN_CLEAR:
        return [_too_few_clear(cells["tracked"], cells["clear"])]
    shares = {part: cells[f"clear_{part}"] for part in PARTS}
    return [_part_hidden(part, share) for part, share in shares.items() if share < MIN_CLEAR]


def _part_hidden(part: str, clear: float) -> Notice:
    text = f"the {part} could not be seen in {100 - int(100 * clear)}% of the frames"
    return Notice("part-hidden", f"{text}, so the measures of that part are left out of comparisons")


def _too_few_clear(tracked: float, clear: float) -> Notice:
    shares = {"lost": 1 - tracked, "doubted": tracked - clear}
    causes = ", ".join(f"{cause} in {share:.0%}" for cause, share in shares.items() if share)
    return Notice("too-few-clear", f"the face was clear in only {int(100 * clear)}% of the frames ({causes})")


def shared_settings(sidecar: Sidecar) -> dict[str, object]:
    """How a table was made, as far as that should be the same for all the trials of a study."""
    settings = {name: value for name, value in sidecar.settings.items() if name not in _PER_TRIAL_SETTINGS}
    return {"rtau_version": sidecar.rtau_version, **settings}


class UsualMaking:
    """How most of a folder's tables were made, against which the odd ones are noted.

    Args:
        sidecars: of the tables that rtau made.
        any_calibrated: whether any of them was calibrated.
    """

    def __init__(self, sidecars: Sequence[Sidecar], any_calibrated: bool) -> None:
        self._any_calibrated = any_calibrated
        self._model_hash = _most_common([sidecar.model_hash for sidecar in sidecars])
        settings = [shared_settings(sidecar) for sidecar in sidecars]
        by_text = {repr(values): values for values in settings}
        self._settings = by_text.get(_most_common([repr(values) for values in settings]), {})

    def differences(self, sidecar: Sidecar, is_calibrated: bool) -> list[Notice]:
        notices = []
        if self._any_calibrated and not is_calibrated:
            notices.append(Notice("uncalibrated", "it was left uncalibrated, among calibrated trials"))
        if sidecar.model_hash != self._model_hash:
            text = f"it was read by another model ({sidecar.model_hash[:12]}) than most trials"
            notices.append(Notice("other-model", text))
        settings = shared_settings(sidecar)
        differing = [name for name in {**self._settings, **settings} if settings.get(name) != self._settings.get(name)]
        if differing:
            text = f"it was made with other settings than most trials ({', '.join(differing)})"
            notices.append(Notice("other-settings", text))
        return notices


def _most_common(values: Sequence[str]) -> str:
    """Of equally common values the first, and of no values ""."""
    counts = Counter(values)
    return max(counts, key=counts.__getitem__, default="")


def _low_frame_rate(table: TrialTable) -> list[Notice]:
    """For the tables whose run did not check it: OpenFace's, and those of earlier releases."""
    usual_step_s = float(np.median(table.durations))
    if "blinks" in table.table or "AU45" not in table.outputs or usual_step_s == 0:
        return []
    notice = low_rate_notice(usual_step_s)
    return [notice] if notice else []


def _person_changes(table: TrialTable) -> list[Notice]:
    """A face that is never in view together with the first one has taken its place."""
    first, *others = table.face_ids
    if not others:
        return []
    frames_with_first = set(table.frame_index[table.tracked(first)].tolist())
    notices = []
    for other in others:
        rows = table.tracked(other)
        if frames_with_first.isdisjoint(table.frame_index[rows].tolist()):
            time = table.timestamps[rows][0]
            text = f"the person changed at {time:.1f} s: face {other} took the place of face {first}"
            notices.append(Notice("person-changed", text))
    return notices
