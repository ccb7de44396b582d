"""What users may give as a resting face: a profile, a photograph, a recording, or a range of seconds."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from rtau.errors import InputError, SettingError
from rtau.estimator.settings import WHOLE, Settings, Span
from rtau.estimator.stages import Stages
from rtau.face.observer import Observer
from rtau.files import PathLike
from rtau.model.predictor import Predictor
from rtau.model.profile import Profile
from rtau.notices import Notices
from rtau.results import Frame
from rtau.video.names import is_image, is_video
from rtau.video.sources import frames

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


def resolve_neutral(settings: Settings, notices: Notices | None = None) -> Settings:
    """The settings with a profile for their neutral. A range stays a range, as it refers to video that is to come."""
    neutral, notices = settings.neutral, Notices() if notices is None else notices
    if neutral is None or isinstance(neutral, Profile):
        return settings
    if span := parse_span(neutral):
        return replace(settings, neutral=span)
    if isinstance(neutral, np.ndarray):
        profiles = measure_rest([Frame(neutral, 0.0, 1)], "the neutral image", settings, notices)
    elif not isinstance(neutral, str | os.PathLike):
        raise SettingError(f"neutral is {neutral!r}; give a profile, a photograph, or seconds such as 0-2.5")
    elif is_image(Path(neutral)) or is_video(Path(neutral)):
        with frames(neutral) as source:
            profiles = measure_rest(source, source.name, replace(settings, color="bgr"), notices)
    else:
        profiles = {0: Profile.load(neutral)}
    return replace(settings, neutral=profiles[min(profiles)])


def resting_faces(
    settings: Settings, notices: Notices, recording: PathLike | None = None, fps: float | None = None
) -> Mapping[int, Profile] | Span:
    """A resolved neutral as `Stages` takes it. A recording's range is read now, to correct the frames before it too."""
    if not isinstance(neutral := settings.neutral, Span):
        return {0: neutral} if isinstance(neutral, Profile) else {}
    if recording is None:
        return neutral
    with frames(recording, fps=fps) as source:
        if source.stills:
            raise SettingError(
                f"{source.name} is not a sequence, so neutral cannot be seconds; give a profile or a photograph"
            )
        return measure_rest(source, source.name, settings, notices, neutral)


def measure_rest(
    source: Iterable[Frame], name: str, settings: Settings, notices: Notices, span: Span = WHOLE
) -> dict[int, Profile]:
    """The profile of each face id that the source shows during `span`."""
    stages, last, faces = Stages(replace(settings, refit=False, lag_ms=0), {}, notices), 0.0, 0
    with observer_for(settings) as observer:
        for frame in source:
            if (last := frame.time) > span.end:
                break
            if frame.time >= span.start:
                if not stages.calibration.busy:
                    stages.calibration.request(math.inf)
                faces += len(stages.feed(observer.observe(frame))[0].faces)
            elif settings.max_faces > 1:  # the ids depend on all that went before
                stages.feed(observer.observe(frame))
    if last < span.start:
        raise InputError(f"{name} ends at {last:.2f} s, before the resting range {span} begins")
    if not faces:
        where = ("" if span == WHOLE else f" during {span} s") + (" inside the roi" if settings.roi else "")
        raise InputError(f"no face was found in {name}{where} to calibrate on")
    stages.flush()
    predictor = Predictor(settings.model)
    for profile in stages.people.profiles.values():
        score, output = max(zip(predictor.resting(profile), settings.model.names, strict=False))
        if score > _NOT_AT_REST:
            notices.add(f"the face in {name} does not look at rest: {output} reads {min(score, 5):.1f}")
    return stages.people.profiles


def observer_for(settings: Settings) -> Observer:
    return Observer(
        [settings.model.recipe], settings.max_faces, settings.roi, settings.mirrored, settings.color, settings.fov
    )
