"""What users may give as a resting face: a profile, a photograph, a recording, a range of seconds, or "auto"."""

import math
import os
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from rtau.adaptation.calibration import NeutralSample
from rtau.adaptation.prescan import PreScan, kept_of, plain_reader, prescan, seconds_in
from rtau.adaptation.rest import STRETCH_S, movement
from rtau.errors import BaselineError, InputError, SettingError
from rtau.estimator.people import Baseline
from rtau.estimator.settings import AUTO, Settings
from rtau.estimator.stages import Resting
from rtau.face.region import Region
from rtau.files import PathLike
from rtau.model.profile import Profile
from rtau.notices import Notice, NoticeLog
from rtau.results import Frame
from rtau.spans import WHOLE, Span, parse_span
from rtau.tracking.identity import Identity
from rtau.tracking.matching import best_match
from rtau.video.names import is_image, is_video
from rtau.video.sources import frames

_NOT_AT_REST = 2.5


def is_auto(given: object) -> bool:
    return isinstance(given, str) and given.strip().lower() == AUTO


def resolve_neutral(settings: Settings, notices: NoticeLog | None = None) -> Settings:
    """The settings with a profile for their neutral. A range or AUTO stays, as it refers to video that is to come."""
    neutral, notices = settings.neutral, NoticeLog() if notices is None else notices
    if neutral is None or isinstance(neutral, Profile):
        return settings
    if when := AUTO if is_auto(neutral) else parse_span(neutral):
        return replace(settings, neutral=when)
    if isinstance(neutral, np.ndarray):
        profiles = measure_rest([Frame(neutral, 0.0, 1)], "the neutral image", settings, notices)
    elif not isinstance(neutral, str | os.PathLike):
        raise SettingError(f"neutral is {neutral!r}; give a profile, a photograph, seconds such as 0-2.5, or auto")
    elif is_image(Path(neutral)) or is_video(Path(neutral)):
        with frames(neutral) as source:
            profiles = measure_rest(source, source.name, replace(settings, color="bgr"), notices)
    else:
        profiles = {0: Profile.load(neutral)}
    return replace(settings, neutral=profiles[min(profiles)])


def resting_faces(
    settings: Settings,
    notices: NoticeLog,
    recording: PathLike | None = None,
    fps: float | None = None,
    span: Span = WHOLE,
) -> Resting:
    """A resolved neutral as `Stages` takes it. A recording's is read now, to correct the frames before it too."""
    if not isinstance(neutral := settings.neutral, Span | str):
        return {0: neutral} if isinstance(neutral, Profile) else {}
    return neutral if recording is None else read_baseline(recording, neutral, settings, notices, fps, span)


def read_baseline(
    recording: PathLike,
    when: Span | str,
    settings: Settings,
    notices: NoticeLog,
    fps: float | None = None,
    trial: Span = WHOLE,
) -> Baseline:
    """The resting faces in a range of a recording or, for AUTO, in the calmest stretch of those who begin `trial`.

    The people of a range that comes first keep the ids that they have in it. Others get theirs as they appear.
    """
    with frames(recording, fps=fps, warn=False) as source:
        name, near_end = source.name, max(seconds_in(source) - 1, 0) or math.inf
        if source.stills:
            raise SettingError(f"{name} is not a sequence, so neutral cannot be {when}; give a profile or a photograph")
    look = cache(partial(prescan, recording, settings, fps, share=trial != WHOLE))

    def sit(span: Span) -> dict[Identity, NeutralSample]:
        """The trials of a recording often share one range, and each gets its own copy of the people in it."""
        kept = {} if trial == WHOLE else kept_of(recording, settings, fps)
        if (last := kept.get("sittings")) is None or last[0] != span:
            with frames(recording, fps=fps, start=min(span.start, near_end), warn=False) as source:
                last = kept["sittings"] = span, _sit(source, name, settings, span)
        return dict(zip(deepcopy(list(last[1])), last[1].values(), strict=True))

    if isinstance(when, Span):
        spans, sittings = [when], sit(when)
        _check(sittings, name, when, notices, look)
    else:
        spans, sittings = [], {}
        for wanted, _, calmest in look().first(trial.start, settings.max_faces):
            found = sit(calmest.span)
            if person := best_match(wanted, list(found)):
                spans.append(calmest.span)
                sittings[person] = found[person]
        if not sittings:
            raise BaselineError(
                f"no face in {name} is in clear view for {STRETCH_S} s, so there is none to calibrate on"
            )
        _check(sittings, name, spans[0], notices, look)
    profiles = {}
    for at, (person, sitting) in enumerate(sittings.items()):
        profiles[at], person.neutral_id = sitting.profile(notices), at
        person.id = at if isinstance(when, Span) and when.start <= trial.start else None
    return Baseline(profiles, list(sittings), tuple(spans))


def measure_rest(
    source: Iterable[Frame], name: str, settings: Settings, notices: NoticeLog, span: Span = WHOLE
) -> dict[int, Profile]:
    """The profile of each person whom the source shows during `span`, where there is nothing else to compare with."""
    sittings = _sit(source, name, settings, span)
    _check(sittings, name, span, notices, PreScan)
    return dict(enumerate(sitting.profile(notices) for sitting in sittings.values()))


def _sit(source: Iterable[Frame], name: str, settings: Settings, span: Span) -> dict[Identity, NeutralSample]:
    """In order of id. Independent images show one person for each id."""
    (observer, stages), last = plain_reader(settings), -math.inf
    stages.calibration.request(math.inf)
    with observer:
        for frame in source:
            if (last := frame.time) > span.end:
                break
            if frame.time >= span.start:
                stages.feed(observer.observe(frame))
        known = {person.id: person for person in observer.known}
    if last < span.start:
        when = f"at {last:.2f} s, " if last >= 0 else ""
        raise InputError(f"{name} ends {when}before the resting range {span} begins")
    if not stages.calibration.sittings:
        raise InputError(
            f"no face was found in {_place(name, span)}{' inside the roi' * bool(settings.roi)} to calibrate on"
        )
    return {
        known.get(face_id) or Identity(Region(0, 0, 1), last, last): sitting
        for face_id, sitting in sorted(stages.calibration.sittings.items())
        if face_id in known or not known
    }


def _check(
    sittings: dict[Identity, NeutralSample], name: str, span: Span, notices: NoticeLog, look: Callable[[], PreScan]
) -> None:
    """Refuse a face that is not at rest. The rest of the video is looked at only if there is a reason to."""
    for person, sitting in sittings.items():
        names, scores = sitting.predictor.model.names, sitting.scores()
        suspect = sitting.doubt == "covered" or sitting.masked or movement(names, scores)
        calmest = look().calmest_of(person) if suspect else None
        if fault := sitting.fault(calmest):
            advice = (
                f'the calmest stretch is {calmest.span} s: give that, or "auto"'
                if calmest
                else "give a bare, calm face"
            )
            raise BaselineError(f"the face in {_place(name, span)} {fault}; {advice}")
        score, output = max(zip(scores.tolist(), names, strict=False))
        if score > _NOT_AT_REST:
            notices.add(
                Notice(
                    "neutral-not-at-rest",
                    f"the face in {name} does not look at rest: {output} reads {min(score, 5):.1f}",
                )
            )


def _place(name: str, span: Span) -> str:
    return name if span == WHOLE else f"{name} during {span} s"
