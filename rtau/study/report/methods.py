"""A paragraph to paste into a paper. It is written from the sidecars of the trials that were compared.

Where those were not all made alike, it says in how many trials each setting held.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import pandas as pd

from rtau.assets import DEFAULT_MODEL
from rtau.files.atomic import sha256
from rtau.files.sidecar import Sidecar
from rtau.learn.intervals import LEVEL, MIN_SUBJECTS
from rtau.results import DOUBT_LEVEL, PARTS
from rtau.study.measured import MeasuredTrial
from rtau.study.notes import MIN_CLEAR, shared_settings
from rtau.study.report.selection import TrialSelection, count_reasons
from rtau.text import plural

MAX_VALUES = 4  # named for one setting
HASH_DIGITS = 12  # that name a model


def paragraph(selection: TrialSelection, baseline: str | None) -> str:
    """How the compared trials were read, chosen and averaged. What only the user can know is asked for in brackets."""
    trials = [trial for trial in selection.compared.values() if trial.sidecar]
    sidecars = _sidecars(trials)
    foreign_count = len(selection.compared) - len(trials)

    sentences: list[str] = []
    if trials:
        sentences += _estimation(trials, is_all=not foreign_count)
    if foreign_count:
        sentences.append(_foreign_tables(foreign_count))
    sentences += _exclusions(selection)
    if selection.compared:
        sentences += _analysis(selection, baseline)
    if trials:
        sentences += _model_caveats(sidecars)
    return " ".join(sentences)


def recorded_settings(selection: TrialSelection) -> dict[str, str]:
    """Each setting in the compared trials' sidecars, with its value, or with its values and how often each occurs."""
    recorded = []
    names: dict[str, object] = {}
    for sidecar in _sidecars(selection.compared.values()):
        recorded.append({"model_hash": sidecar.model_hash, **shared_settings(sidecar)})
        names |= recorded[-1]
    return {name: _varying(_setting_text(settings, name) for settings in recorded) for name in names}


def _sidecars(trials: Iterable[MeasuredTrial]) -> list[Sidecar]:
    return [trial.sidecar for trial in trials if trial.sidecar]


def _setting_text(settings: Mapping[str, object], name: str) -> str:
    if name not in settings:
        return "not recorded"
    value = settings[name]
    return value if isinstance(value, str) else json.dumps(value)


def _estimation(trials: Sequence[MeasuredTrial], is_all: bool) -> Iterator[str]:
    """What rtau did to make these trials' tables. `is_all` says that no other program made any."""
    sidecars = _sidecars(trials)
    settings = [sidecar.settings for sidecar in sidecars]
    opening = "We" if is_all else f"In {plural(len(trials), 'trial')}, we"
    outputs = _varying(_outputs_read(trial.outputs) for trial in trials)
    programs = _varying(map(_program, sidecars))
    trackers = _varying(str(values.get("tracker") or "MediaPipe's face networks") for values in settings)
    yield f"{opening} estimated the intensities (0-5) of {outputs} in each frame with {programs},"
    yield f"on facial landmarks from {trackers}."

    yield from _in_some_trials(
        [values.get("max_faces", 1) != 1 for values in settings],
        "several faces were followed, and the first to appear was analysed",
    )
    yield from _in_some_trials(
        [bool(values.get("roi")) for values in settings], "only faces inside a fixed region of the picture were read"
    )
    yield from _in_some_trials(
        [bool(values.get("people")) for values in settings], "each person was read in their own part of the picture"
    )
    yield from _in_some_trials(
        [bool(values.get("mirrored")) for values in settings], "the videos were read as mirror views"
    )
    yield from _in_some_trials(
        [bool(values.get("refit")) for values in settings],
        "the model was refitted to each person's resting face, without labels",
    )
    yield f"Estimates were {_varying(map(_calibration, trials))}."
    yield f"They were {_varying(map(_smoothing, settings))}."


def _outputs_read(outputs: Sequence[str]) -> str:
    au_count = sum(name.startswith("AU") for name in outputs)
    text = plural(au_count, "facial action unit")
    if au_count < len(outputs):
        text += f" and {plural(len(outputs) - au_count, 'other movement')}"
    return text


def _program(sidecar: Sidecar) -> str:
    return f"rtau {sidecar.rtau_version} (model {sidecar.model_hash[:HASH_DIGITS]})"


def _calibration(trial: MeasuredTrial) -> str:
    return f"{'calibrated' if trial.neutral else 'not calibrated'} to the participant's resting face"


def _smoothing(settings: Mapping[str, object]) -> str:
    if not settings.get("smooth_ms"):
        return "not smoothed"
    direction = "past and future" if settings.get("lag_ms") else "past"
    milliseconds = str(settings["smooth_ms"]).removesuffix(".0")
    return f"smoothed over {direction} frames with a time constant of {milliseconds} ms"


def _foreign_tables(count: int) -> str:
    return (
        f"[{plural(count, 'table')} had no rtau sidecar. Name the program that made "
        f"{'it' if count == 1 else 'them'}, such as OpenFace, with its version and settings.]"
    )


def _exclusions(selection: TrialSelection) -> Iterator[str]:
    """The trials and the frames that do not count."""
    left_out = selection.left_out.values()
    unusable = selection.compared_though_unusable
    if left_out:
        total = plural(len(left_out) + len(selection.compared), "trial")
        yield f"We left out {len(left_out):,} of {total}: {count_reasons(left_out)}."
    if unusable:
        yield f"We kept {plural(len(unusable), 'trial')} that failed a check: {count_reasons(unusable)}."
    if left_out or unusable:
        yield f"To pass the checks, a trial needed a clear face in at least {MIN_CLEAR:.0%} of its frames."
    if selection.compared:
        yield from _excluded_frames(selection)


def _excluded_frames(selection: TrialSelection) -> Iterator[str]:
    rows = selection.rows
    opening = f"In the {plural(len(rows), 'trial')} that we analysed, frames without a face"
    excluded_share = 1 - (rows["clear"] * rows["frames"]).sum() / rows["frames"].sum()
    ending = f"were excluded ({excluded_share:.1%} of frames)."
    least_clear_part = rows[[f"clear_{part}" for part in PARTS]].min(axis=1)
    if least_clear_part.equals(rows["clear"]):
        yield f"{opening} or with a confidence below {DOUBT_LEVEL:g} {ending}"
        return
    yield f"{opening} or without a clear view of any part of it {ending}"
    yield "Where the brows, the eyes or the mouth were hidden, the frame was excluded from the measures of that part."
    often_hidden_count = (least_clear_part < MIN_CLEAR).sum()
    if often_hidden_count and not selection.takes_all:
        yield (
            f"In {plural(often_hidden_count, 'trial')}, we left out the measures of a part that was clear in "
            f"less than {MIN_CLEAR:.0%} of the frames."
        )


def _analysis(selection: TrialSelection, baseline: str | None) -> Iterator[str]:
    """How frames became means, changes and intervals."""
    rows = selection.rows
    is_marked = rows["marker"].notna() if "marker" in rows else pd.Series(False, rows.index)
    marked = rows[is_marked]
    if not marked.empty:
        clause = f"we analysed {_seconds(marked['end'] - marked['marker'])} after each stimulus"
        if baseline is None:
            clause += f", and took changes from the mean over {_seconds(marked['marker'] - marked['start'])} before it"
        yield from _in_some_trials(is_marked.tolist(), clause)

    yield "We averaged each intensity over a trial's frames, and then over each participant's trials in a condition."
    yield from _in_some_trials(
        rows["subject"].eq("").tolist(), "no participant was named, so each video counted as one"
    )
    if baseline is not None:
        yield f"Changes are from each participant's mean in the analysed trials of the condition “{baseline}”."
    yield (
        f"Intervals are {LEVEL:.0%} Student's t intervals over participants, widened on the side of any skew by Hall's "
        f"transformation. None is given for fewer than {MIN_SUBJECTS} participants."
    )


def _seconds(durations: pd.Series) -> str:
    """Such as "4 s", or "0.5 to 1 s" if they differ."""
    ends = dict.fromkeys(f"{seconds:.4g}" for seconds in (durations.min(), durations.max()))
    return f"{' to '.join(ends)} s"


def _model_caveats(sidecars: Sequence[Sidecar]) -> Iterator[str]:
    yield (
        "rtau's default model was trained on model-labelled frames, not on the work of certified FACS coders, "
        "and its outputs are estimates of facial movement, not of emotion."
    )
    other_models = sorted({sidecar.model_hash for sidecar in sidecars} - {sha256(DEFAULT_MODEL)})
    for model_hash in other_models[:MAX_VALUES]:
        yield f"[Model {model_hash[:HASH_DIGITS]} is not this version's default; say how it was trained.]"


def _varying(phrases: Iterable[str]) -> str:
    """The phrase that holds for every trial, or else each one with its trials: "A in 9 trials and B in 1 trial"."""
    counts = Counter(phrases).most_common()
    if len(counts) == 1:
        return counts[0][0]
    parts = [f"{phrase} in {plural(count, 'trial')}" for phrase, count in counts[:MAX_VALUES]]
    remaining = sum(count for _, count in counts[MAX_VALUES:])
    if remaining:
        parts.append(f"otherwise in {plural(remaining, 'trial')}")
    return f"{', '.join(parts[:-1])} and {parts[-1]}"


def _in_some_trials(holds: Sequence[bool], clause: str) -> Iterator[str]:
    """`clause` as a sentence, unless it holds for no trial. If it holds for only some, the sentence counts them."""
    if all(holds):
        yield f"{clause[0].upper()}{clause[1:]}."
    elif any(holds):
        yield f"In {sum(holds):,} of {plural(len(holds), 'trial')}, {clause}."
