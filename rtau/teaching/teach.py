"""Adding a gesture to a model, from a few repetitions of it."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from rtau.errors import InputError, SettingError
from rtau.estimator.estimator import Estimator
from rtau.estimator.settings import Settings
from rtau.files import PathLike
from rtau.model.frozen import Model
from rtau.results import Progress, silent
from rtau.teaching.advice import Advice, advise
from rtau.teaching.gesture import Learner, is_taught
from rtau.teaching.gesture_check import check_gesture, describe_lesson, read_left_out
from rtau.teaching.gesture_names import check_name
from rtau.teaching.lesson import Footage, Lesson
from rtau.teaching.marks import check_marks, marked_lesson
from rtau.teaching.others import Other, check_others, read_others
from rtau.teaching.prompts import Coach
from rtau.version import __version__
from rtau.video.sources import Source, frames

log = logging.getLogger(__name__)

MIN_SIZE = 1.0  # a still face stays under this `Learner.size`


def teach(
    name: str,
    source: PathLike | int = 0,
    *,
    rest: Iterable[float] | None = None,
    peak: Iterable[float] | None = None,
    other: Other | Iterable[Other] | None = None,
    model: Model | PathLike | None = None,
    prompt: Callable[[str], object] | None = None,
    fps: float | None = None,
    mirrored: bool = False,
    roi: tuple[float, float, float, float] | None = None,
    progress: Progress = silent,
) -> Model:
    """`model` with the output `name`, which reads 0 at rest and 5 at the peak. The other outputs do not change.

    For a recording, give `rest` and `peak`: times in seconds, at least two of each. For a camera or a stream, give
    `prompt`, such as `print`: it is called with each instruction for the person. `source` and `fps` are as for
    `frames`, and `mirrored` and `roi` as for `Estimator`. An AU's name personalises that AU.

    `other` holds counter-examples, in which the gesture is never made: spans of the recording such as (4.4, 7.5), and
    further videos.

    The last entry of the new model's `card["taught"]` says how well it learnt, and recommends a trigger. If the gesture
    cannot be told from rest, that is an `InputError` where the face hardly moved, and a warning where it moved
    differently each time.
    """
    settings = Settings.of(model, mirrored=mirrored, roi=roi)
    name = check_name(name, settings.model)
    marks = None if rest is None and peak is None else check_marks(rest, peak)
    spans, videos = check_others(other)
    stretches = read_others(videos, settings, fps, progress)  # first, so that a bad one does not waste a lesson
    with frames(source, fps=fps) as opened:
        if not opened.live:
            if marks is None:
                raise SettingError(
                    f"{opened.name} is a recording, so give its rest and peak times: --rest 0.2,3.1 --peak 1.4,4.0"
                )
            lesson = marked_lesson(opened, marks, spans, settings, progress)
        elif marks or spans:
            raise SettingError(f"{opened.name} is live, so leave out the times and follow the prompts")
        elif prompt is None:
            raise SettingError(f"{opened.name} is live, so give a function that shows the prompts: prompt=print")
        else:
            lesson = _prompted_lesson(opened, name, settings, prompt)
    return add_gesture(settings.model, name, lesson.with_others(stretches))


def add_gesture(model: Model, name: str, lesson: Lesson) -> Model:
    """`name` has passed `check_name`. An earlier lesson under that name is replaced, and its column keeps its place."""
    learner = Learner.of(name, model)
    lesson = learner.read(lesson)
    others, clear = read_left_out(learner, lesson), np.isfinite(lesson.other_times)
    check = check_gesture(learner, lesson, others)
    if not check.learnt and learner.size(lesson) < MIN_SIZE:
        raise InputError(f"{name} cannot be told from rest ({check}); show it more strongly")
    if warning := check.caution(name):
        log.warning("%s", warning)
    head_group = learner.fit(lesson)
    head_groups = [
        head_group if is_taught(each) and each.names == head_group.names else each for each in model.head_groups
    ]
    if head_group not in head_groups:
        head_groups.append(head_group)
    record = {
        "name": name,
        "personalised": learner.personalises,
        "base_model": model.hash,
        "rtau_version": __version__,
        "check": asdict(check),
        "trigger": asdict(advise(name, model.names, check.peak, lesson.other_times[clear], others[clear])),
    }
    earlier = [each for each in _records(model) if each.get("name") != name]
    return replace(model, head_groups=tuple(head_groups), card={**model.card, "taught": [*earlier, record]})


def report(model: Model) -> str:
    """One line on the lesson that has just made `model`."""
    return describe_lesson(_records(model)[-1])


def recommendation(model: Model) -> str:
    """Two lines on the trigger for that lesson's gesture."""
    return str(Advice(**_records(model)[-1]["trigger"]))


def _records(model: Model) -> list[dict[str, Any]]:
    """A card is free-form JSON from a file, so it may hold anything."""
    taught = model.card.get("taught")
    return [each for each in taught if isinstance(each, dict)] if isinstance(taught, list) else []


def _prompted_lesson(source: Source, name: str, settings: Settings, show: Callable[[str], object]) -> Lesson:
    coach, shown = Coach(name, Footage(settings.model.feature_set)), None
    with Estimator.of(settings) as estimator:
        for frame in source:
            [result] = estimator.feed(frame)
            coach.see(estimator.observed, result)
            if coach.done:
                break
            if coach.prompt != shown:
                show((shown := coach.prompt).text)
    return coach.lesson()
