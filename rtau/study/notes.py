"""Why a trial needs a look. A usable one has no notes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from rtau.files.sidecar import Sidecar

if TYPE_CHECKING:
    from rtau.study.recording import Recording

MIN_CLEAR = 0.8  # of a trial's frames
SEPARATOR = " | "
KEPT = "its table is from an earlier run"
UNLISTED = "it is not among the study's trials; delete its table, or list it again"
UNCALIBRATED = "it was left uncalibrated, among calibrated trials"
KINDS = {  # for counting them: a pattern that each kind of note holds
    "too few clear frames": "the face was clear in only",
    "person changed": "person changed",
    "cut off": "cut off",
    "uncalibrated": "left uncalibrated",
}


def about_table(recording: "Recording") -> list[str]:
    """What holds for every face in it."""
    warnings = receipt_of(recording.sidecar).get("warnings")
    notes = list(map(str, warnings)) if isinstance(warnings, list) else []
    if recording.table.attrs.get("finished") is False:
        notes.append("the table is cut off: its run stopped early, or rows were removed")
    if not any("person changed" in note for note in notes):
        notes += _changes(recording)
    return notes


def receipt_of(sidecar: Sidecar | None) -> dict[str, Any]:
    """What `rtau process` added to a table's sidecar."""
    receipt = sidecar and sidecar.extra.get("receipt")
    return receipt if isinstance(receipt, dict) else {}


def neutral_of(sidecar: Sidecar | None) -> str | None:
    """What the table was calibrated on, if anything."""
    if not sidecar:
        return None
    changes = sidecar.extra.get("changes")
    live = isinstance(changes, list) and any(isinstance(c, dict) and c.get("kind") == "calibration" for c in changes)
    found = receipt_of(sidecar).get("neutral") or sidecar.settings.get("neutral")
    return str(found) if found else "a stretch of the recording" if live else None


def about_face(tracked: float, clear: float) -> list[str]:
    """From the shares of the frames in which it was found, and in which it was also not doubtful."""
    if clear >= MIN_CLEAR:
        return []
    causes = [
        f"{word} in {share:.0%}" for word, share in (("lost", 1 - tracked), ("doubted", tracked - clear)) if share
    ]
    return [f"the face was clear in only {int(100 * clear)}% of the frames ({', '.join(causes)})"]


def among_others(sidecars: Sequence[Sidecar | None]) -> Iterator[list[str]]:
    """For each table, how it was made unlike the rest. None stands for a table that rtau did not make."""
    calibrated = any(map(neutral_of, sidecars))
    usual = Counter(sidecar.model_hash for sidecar in sidecars if sidecar).most_common(1)
    for sidecar in sidecars:
        notes = [UNCALIBRATED] if sidecar and calibrated and not neutral_of(sidecar) else []
        if sidecar and sidecar.model_hash != usual[0][0]:
            notes.append(f"it was read by another model ({sidecar.model_hash[:12]}) than most trials")
        yield notes


def _changes(recording: "Recording") -> Iterator[str]:
    """A face that is never in view with the first one has taken its place."""
    if not recording.timed:
        return
    first, *others = recording.face_ids
    shown = set(recording.place[recording.tracked(first)].tolist()) if others else set()
    for other in others:
        rows = recording.tracked(other)
        if shown.isdisjoint(recording.place[rows].tolist()):
            time = recording.table["timestamp"].to_numpy()[rows][0]
            yield f"the person changed at {time:.1f} s: face {other} took the place of face {first}"
            return
