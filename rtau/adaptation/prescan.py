"""A quick look through a recording for each person's calmest stretch."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rtau.adaptation.rest import STEP_S, Stretch
from rtau.estimator.settings import Settings
from rtau.estimator.stages import Stages
from rtau.files import PathLike
from rtau.notices import NoticeLog
from rtau.results import Frame
from rtau.tracking.identity import Identity
from rtau.tracking.matching import best_match
from rtau.tracking.observer import Observer
from rtau.video.base import Source
from rtau.video.sources import frames

_SAMPLES, _SAMPLE_S = 40, 1.5  # a recording that is longer than these together is only sampled


class Surveyed(NamedTuple):
    person: Identity
    times: list[float]  # when they were seen
    calmest: Stretch


class PreScan(list[Surveyed]):
    """Everyone who was in clear view for a stretch."""

    def calmest_of(self, person: Identity) -> Stretch | None:
        found = best_match(person, [each.person for each in self])
        return next((each.calmest for each in self if each.person is found), None)

    def first(self, start: float, count: int) -> list[Surveyed]:
        """Those who were seen nearest to `start`."""
        return sorted(self, key=lambda each: min(abs(time - start) for time in each.times))[:count]


_shared: dict[tuple[object, ...], dict[str, Any]] = {}  # for one recording at most


def kept_of(recording: PathLike, settings: Settings, fps: float | None) -> dict[str, Any]:
    """A place for what the trials in one recording share, until another's is asked for or `forget_prescan`."""
    file, model = Path(recording).resolve(), settings.model
    key = file, file.stat().st_mtime_ns, fps, model.hash, settings.max_faces, settings.roi, settings.mirrored
    if (kept := _shared.get(key)) is None:
        forget_prescan()
        kept = _shared[key] = {}
    return kept


def prescan(recording: PathLike, settings: Settings, fps: float | None = None, share: bool = False) -> PreScan:
    """With `share`, it is kept for the other trials in that recording."""
    kept = kept_of(recording, settings, fps) if share else {}
    if "survey" not in kept:
        kept["survey"] = _survey(recording, settings, fps)
    return kept["survey"]


def forget_prescan() -> None:
    _shared.clear()


def plain_reader(settings: Settings) -> tuple[Observer, Stages]:
    """What reads a video for its resting faces. The run itself will tell who comes and goes."""
    plain = replace(settings, refit=False, lag_ms=0, smooth_ms=0, include=(), triggers=())
    return observer_for(plain), Stages(plain, {}, NoticeLog(quiet=True))


def observer_for(settings: Settings) -> Observer:
    return Observer(
        [settings.model.feature_set], settings.max_faces, settings.roi, settings.mirrored, settings.color, settings.fov
    )


def seconds_in(source: Source) -> float:
    """By its header, which can be wrong; 0 if that does not say."""
    return source.count / source.fps if source.count and source.fps else 0.0


def _survey(recording: PathLike, settings: Settings, fps: float | None) -> PreScan:
    observer, stages = plain_reader(settings)
    times: dict[int | None, list[float]] = {}
    with observer:
        for frame in _sparse_frames(recording, fps):
            for face in stages.feed(observer.observe(frame))[0].faces:
                times.setdefault(face.id, []).append(frame.time)
        people = [each for each in observer.known if each.id in times and not each.is_static]
        stretches = [stages.people.known[each.id or 0].calmest.stretch for each in people]
    return PreScan(Surveyed(each, times[each.id], calm) for each, calm in zip(people, stretches, strict=True) if calm)


def _sparse_frames(recording: PathLike, fps: float | None) -> Iterator[Frame]:
    with frames(recording, fps=fps, warn=False) as source:
        seconds = seconds_in(source)
    whole = seconds <= _SAMPLES * _SAMPLE_S
    due = -math.inf
    for start in [0.0] if whole else np.linspace(0, seconds - _SAMPLE_S, _SAMPLES).tolist():
        with frames(recording, fps=fps, start=start, warn=False) as source:
            for frame in source:
                if not whole and frame.time > start + _SAMPLE_S:
                    break
                if frame.time >= due:
                    due = frame.time + STEP_S
                    yield frame
