"""A paragraph to paste into a paper, written from the tables' sidecars."""

import json
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from rtau.assets import DEFAULT_MODEL
from rtau.files.atomic import sha256
from rtau.files.sidecar import Sidecar
from rtau.results import AUS, DOUBT_LEVEL
from rtau.study.compare import LEVEL, RESAMPLES
from rtau.study.notes import MIN_CLEAR
from rtau.study.study import Study
from rtau.study.terminal import plural

MAX_VALUES = 4  # named for one setting
_OF_ONE_TRIAL = ("start", "end", "neutral")


def paragraph(study: Study, compared: pd.DataFrame) -> str:
    tables = [each for each in study.measured() if each.trial.status == "ok"]
    sidecars = [each.sidecar for each in tables if each.sidecar]
    sentences = [*_estimation(study, sidecars)] if sidecars else []
    if foreign := len(tables) - len(sidecars):
        sentences.append(
            f"[{plural(foreign, 'table')} had no rtau sidecar. Name the program that made "
            f"{'it' if foreign == 1 else 'them'}, such as OpenFace, with its version and settings.]"
        )
    sentences += _analysis(study, compared)
    if sidecars:
        sentences.append(
            "rtau's default model was trained on model-labelled frames, not on the work of certified FACS coders, "
            "and its outputs are estimates of facial movement, not of emotion."
        )
        if others := {sidecar.model_hash for sidecar in sidecars} - {sha256(DEFAULT_MODEL)}:
            named = _listed(sorted(other[:12] for other in others))
            sentences.append(f"[Model {named} is not this version's default; say how it was trained.]")
    return " ".join(sentences)


def settings_of(study: Study) -> dict[str, str]:
    """What the sidecars record, with each value that occurs."""
    values: dict[str, dict[str, None]] = {}
    for sidecar in (each.sidecar for each in study.measured() if each.sidecar and each.trial.status == "ok"):
        recorded = {"rtau_version": sidecar.rtau_version, "model_hash": sidecar.model_hash, **sidecar.settings}
        for name, value in recorded.items():
            if name not in _OF_ONE_TRIAL:
                values.setdefault(name, {})[value if isinstance(value, str) else json.dumps(value)] = None
    return {name: _listed(found) for name, found in values.items()}


def _estimation(study: Study, sidecars: Sequence[Sidecar]) -> Iterator[str]:
    def values(name: str) -> list[object]:
        return [sidecar.settings[name] for sidecar in sidecars if sidecar.settings.get(name) is not None]

    gestures = [name for name in study.outputs if name not in AUS and not name.startswith("AU")]
    read = plural(len(study.outputs) - len(gestures), "facial action unit")
    read += f" and {plural(len(gestures), 'other movement')}" if gestures else ""
    versions = _listed(sidecar.rtau_version for sidecar in sidecars)
    models = _listed(sidecar.model_hash[:12] for sidecar in sidecars)
    landmarks = _listed(values("tracker")) or "MediaPipe's face networks"
    yield f"We estimated the intensities (0-5) of {read} in each frame with rtau {versions} (model {models}),"
    yield f"on facial landmarks from {landmarks}."
    if set(faces := list(map(str, values("max_faces")))) - {"1"}:
        yield f"Up to {_listed(faces)} faces were followed, and the first to appear was analysed."
    if values("roi"):
        yield "Only faces inside a fixed region of the picture were read."
    if calibrated := sum(bool(each.neutral) for each in study.measured()):
        which = (
            "Estimates" if calibrated == len(sidecars) else f"In {calibrated:,} of {len(sidecars):,} trials, estimates"
        )
        yield f"{which} were calibrated to the participant's resting face."
    else:
        yield "Estimates were not calibrated to participants' resting faces."
    if any(smoothing := values("smooth_ms")):
        direction = "past and future" if all(values("lag_ms")) else "past"
        constants = _listed(str(value).removesuffix(".0") for value in smoothing)
        yield f"They were smoothed over {direction} frames with a time constant of {constants} ms."
    else:
        yield "They were not smoothed."
    if any(values("refit")):
        yield "The model was adapted to each video as it was read."
    if any(values("mirrored")):
        yield "The videos were read as mirror views."


def _analysis(study: Study, compared: pd.DataFrame) -> Iterator[str]:
    listed = study.trials[study.trials["status"] != "unlisted"]["trial"].nunique()
    if left_out := listed - len(compared):
        yield (
            f"We left out {left_out:,} of {plural(listed, 'trial')} that failed a check, such as a face that was "
            f"clear in less than {MIN_CLEAR:.0%} of the frames, a change of person, or a cut-off video."
        )
    if compared.empty:
        return
    excluded = 1 - (compared["clear"] * compared["frames"]).sum() / compared["frames"].sum()
    yield (
        f"In the {plural(len(compared), 'trial')} that we analysed, frames without a face or with a confidence below "
        f"{DOUBT_LEVEL:g} were excluded ({excluded:.1%} of frames)."
    )
    if "marker" in compared:
        before, after = (compared["marker"] - compared["start"]).max(), (compared["end"] - compared["marker"]).max()
        yield f"Each trial was the {after:.4g} s after a stimulus, and its baseline the {before:.4g} s before."
    yield (
        "We averaged each intensity over a trial's frames, and then over each participant's trials in a condition. "
        f"Intervals are {LEVEL:.0%} percentile intervals from {RESAMPLES:,} resamples of participants."
    )
    if study.baseline is not None:
        yield f"Changes are from each participant's mean in the condition “{study.baseline}”."


def _listed(values: Iterable[object]) -> str:
    distinct = list(dict.fromkeys(map(str, values)))
    return " or ".join(distinct[:MAX_VALUES]) + (" or others" if len(distinct) > MAX_VALUES else "")
