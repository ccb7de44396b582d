"""What users may give as a resting face: a profile, a photograph, a recording, or a range of seconds."""

import logging
import math
import os
import re
from collections.abc import Iterable
from contextlib import closing
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from rtau.errors import InputError, SettingError
from rtau.estimator.calibration import RestingFrames, Span, resting_scores
from rtau.estimator.clock import Clock
from rtau.estimator.observer import Observer
from rtau.estimator.quality import doubt_measures, judge
from rtau.face.picture import as_picture
from rtau.files import PathLike
from rtau.model.frozen import Model
from rtau.model.predictor import Predictor
from rtau.model.profile import Profile
from rtau.results import Box, Frame, Image
from rtau.video.names import is_image, is_video
from rtau.video.sources import frames

log = logging.getLogger(__name__)

Neutral = Profile | PathLike | Image | tuple[float, float] | None

WHOLE = Span(0, math.inf)
_SECONDS = r"\s*(\d+(?:[.,]\d*)?|[.,]\d+)\s*s?\s*"
_NOT_AT_REST = 2.5


def parse_span(given: object) -> Span | None:
    """The range that "0-2.5" or (0, 2.5) stands for, or None for anything that does not look like one."""
    ends: Any
    if isinstance(given, str) and (match := re.fullmatch(f"{_SECONDS}[-–]{_SECONDS}", given)):
        ends = [float(end.replace(",", ".")) for end in match.groups()]
    elif isinstance(given, tuple | list):
        ends = given
    else:
        return None
    if len(ends) != 2 or not all(isinstance(end, Real) for end in ends) or not 0 <= ends[0] < ends[1] < math.inf:
        raise SettingError(f"{given!r} is not a range of seconds; give a start and a later end, such as 0-2.5")
    return Span(float(ends[0]), float(ends[1]))


def resolve_neutral(
    neutral: Neutral, model: Model, color: str = "bgr", mirrored: bool = False
) -> Profile | Span | None:
    """A range stays a range, as it refers to video that is yet to come. All else becomes a profile."""
    if neutral is None or isinstance(neutral, Profile):
        return neutral
    if span := parse_span(neutral):
        return span
    if isinstance(neutral, np.ndarray):
        return _first(
            measure_rest([Frame(neutral, 0.0, 1)], "the neutral image", model, mirrored=mirrored, color=color)
        )
    if not isinstance(neutral, str | os.PathLike):
        raise SettingError(f"neutral is {neutral!r}; give a profile, a photograph, or seconds such as 0-2.5")
    if is_image(Path(neutral)) or is_video(Path(neutral)):
        with frames(neutral) as source:
            return _first(measure_rest(source, source.name, model, mirrored=mirrored))
    return Profile.load(neutral)


def measure_rest(
    source: Iterable[Frame],
    name: str,
    model: Model,
    span: Span = WHOLE,
    *,
    max_faces: int = 1,
    roi: Box | None = None,
    mirrored: bool = False,
    color: str = "bgr",
) -> dict[int, Profile]:
    """The profile of each face id that the source shows during `span`."""
    predictor, sitting, clock, last = Predictor(model), RestingFrames(), Clock(), 0.0
    with closing(Observer(max_faces, roi, mirrored)) as observer:
        for frame in source:
            if (last := frame.time) > span.end:
                break
            if frame.time < span.start and max_faces == 1:  # with several faces, the ids depend on all that went before
                continue
            fresh = clock.tick(frame.time, bool(frame.source))
            for face_id, *_, (features, _, conditions) in observer.observe(
                as_picture(frame.image, color), clock.now, fresh
            ):
                if frame.time >= span.start:
                    sitting.offer(
                        face_id, features, judge(doubt_measures(conditions, predictor.predict(features).residual))[1]
                    )
    if last < span.start:
        raise InputError(f"{name} ends at {last:.2f} s, before the resting range {span} begins")
    if not (profiles := sitting.profiles()):
        raise InputError(f"no face was found in {name}{'' if span == WHOLE else f' during {span} s'} to calibrate on")
    for profile in profiles.values():
        score, output = max(zip(resting_scores(predictor, profile), model.names, strict=False))
        if score > _NOT_AT_REST:
            log.warning("the face in %s does not look at rest: %s reads %.1f", name, output, min(score, 5))
    return profiles


def _first(profiles: dict[int, Profile]) -> Profile:
    return profiles[min(profiles)]
