"""Adding a gesture to a model, from a few repetitions of it."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from rtau.errors import InputError, SettingError
from rtau.estimator.settings import Settings
from rtau.files import PathLike
from rtau.model.frozen import Model
from rtau.model.head_group import HeadGroup
from rtau.notices import Notice, NoticeLog
from rtau.parts import Parts
from rtau.results import Progress, silent
from rtau.teaching.counter_examples import CounterExample, parse_counter_examples, read_counter_videos
from rtau.teaching.gesture import GestureLearner, is_taught
from rtau.teaching.gesture_check import cross_validate, describe_lesson, score_counter_examples
from rtau.teaching.gesture_names import check_name
from rtau.teaching.lesson import Lesson
from rtau.teaching.marks import check_marks, marked_lesson
from rtau.teaching.moved_parts import moved_parts, needed_parts
from rtau.teaching.prompts import prompted_lesson
from rtau.teaching.recommendation import RecommendedTrigger, recommend_trigger
from rtau.version import __version__
from rtau.video.sources import frames

MIN_EFFECT_SIZE = 1.0  # in standard deviations over many faces; a still face stays under it


def teach(
    name: str,
    source: PathLike | int = 0,
    *,
    rest: Iterable[float] | None = None,
    peak: Iterable[float] | None = None,
    other: CounterExample | Iterable[CounterExample] | None = None,
    model: Model | PathLike | None = None,
    prompt: Callable[[str], object] | None = None,
    fps: float | None = None,
    video_track: int | None = None,
    mirrored: bool = False,
    roi: tuple[float, float, float, float] | None = None,
    progress: Progress = silent,
) -> Model:
    """Learn a facial gesture from a few repetitions, as a new output that reads 0 at rest and 5 at the peak shown.

    For a recording, give `rest` and `peak`. For a camera or a stream, give `prompt`; the lesson then takes 25 s.

    Args:
        name: the output's name, one line of up to 100 characters. An AU's name personalises that AU. A name that was
            taught before replaces the earlier lesson.
        source: a video, a folder of images, a stream's URL or a camera's number, as for `frames`.
        rest: 2 to 20 times in the recording, in seconds, at which the gesture is absent.
        peak: 2 to 20 times at which it is at its strongest.
        other: counter-examples, in which the gesture is never made, and where the output learns to stay at 0. Each is
            a span of the recording's seconds, such as (4.4, 7.5), or a further video.
        model: the model to add to, or its file. None is the default model.
        prompt: a function, such as `print`, that is called with each instruction for the person.
        fps: the frame rate, as for `frames`. A folder of images needs one.
        video_track: which video track of `source` to read, as for `frames`.
        mirrored: whether the pictures are mirror images, as for `Estimator`.
        roi: the part of the picture in which to look for the face, as for `Estimator`.
        progress: called as `progress(stage, done, total)` while recordings are read.

    Returns:
        A new model, whose other outputs read exactly as before. The last entry of its `card["taught"]` says how well
        the gesture was learnt, and recommends a trigger. If the face moved differently each time, a warning is logged.

    Raises:
        SettingError: the name or the times cannot be used, or the arguments do not suit the kind of source.
        InputError: a video cannot be read, a time is outside it or shows no face, or the face hardly moved.
        ModelError: `model` cannot be loaded.

    Examples:
        >>> model = rtau.teach("grin", "talk.mp4", rest=[0, 1.7], peak=[0.7, 2.7])
        >>> table = rtau.process("talk.mp4", model=model)  # with the columns grin_r and grin_c
        >>> model.save("grin.npz")
    """
    settings = Settings.of(model, mirrored=mirrored, roi=roi)
    name = check_name(name, settings.model)
    marks = None if rest is None and peak is None else check_marks(rest, peak)
    counter_spans, counter_videos = parse_counter_examples(other)
    # These come first, so that a bad one does not waste a lesson.
    counter_clips = read_counter_videos(counter_videos, settings, fps, progress)

    with frames(source, fps=fps, video_track=video_track) as video:
        if video.live:
            if marks or counter_spans:
                raise SettingError(f"{video.name} is live, so leave out the times and follow the prompts")
            if prompt is None:
                raise SettingError(f"{video.name} is live, so give a function that shows the prompts: prompt=print")
            lesson = prompted_lesson(video, name, settings, prompt)
        else:
            if marks is None:
                raise SettingError(
                    f"{video.name} is a recording, so give its rest and peak times: --rest 0.2,3.1 --peak 1.4,4.0"
                )
            lesson = marked_lesson(video, marks, counter_spans, settings, progress, NoticeLog())
    return add_gesture(settings.model, name, lesson.with_counter_examples(counter_clips))


def add_gesture(model: Model, name: str, lesson: Lesson, notices: NoticeLog | None = None) -> Model:
    """Check a lesson, fit its gesture and choose a trigger, and give the model with all three.

    `name` has passed `check_name`. An earlier lesson under that name is replaced, and its column keeps its place.
    Warnings go to `notices`, or else are only logged.
    """
    if notices is None:
        notices = NoticeLog()
    learner = GestureLearner.of(name, model)
    lesson = learner.prepare(lesson)
    moved = moved_parts(learner, lesson)
    _warn_of_doubted_keys(name, lesson, moved, notices)

    counter_scores = score_counter_examples(learner, lesson)
    check = cross_validate(learner, lesson, counter_scores)
    if not check.learnt and learner.effect_size(lesson) < MIN_EFFECT_SIZE:
        raise InputError(f"{name} cannot be told from rest ({check}); show it more strongly")
    notice = check.notice(name)
    if notice:
        notices.add(notice)

    gesture = learner.fit(lesson)
    parts = moved if learner.personalises else needed_parts(moved, lesson)
    gesture = replace(gesture, settings={**gesture.settings, "parts": sorted(parts)})
    is_clear = np.array([parts.isdisjoint(lesson.doubted[row]) for row in lesson.counter_rows], bool)
    trigger = recommend_trigger(name, model.names, check.peak, lesson.counter_times[is_clear], counter_scores[is_clear])

    records = [record for record in _records(model) if record.get("name") != name]
    records.append(
        {
            "name": name,
            "personalised": learner.personalises,
            "base_model": model.hash,
            "rtau_version": __version__,
            "check": asdict(check),
            "trigger": asdict(trigger),
        }
    )
    return replace(model, head_groups=_with_gesture(model.head_groups, gesture), card={**model.card, "taught": records})


def describe_last_lesson(model: Model) -> str:
    """One line on the lesson that has just made `model`."""
    return describe_lesson(_records(model)[-1])


def describe_last_trigger(model: Model) -> str:
    """Two lines on the trigger that is recommended for the gesture that `model` has just learnt."""
    return str(RecommendedTrigger(**_records(model)[-1]["trigger"]))


def _warn_of_doubted_keys(name: str, lesson: Lesson, moved: Parts, notices: NoticeLog) -> None:
    doubted_by_key = lesson.doubted_in((*lesson.rest, *lesson.peak))
    count = sum(bool(doubted & moved) for doubted in doubted_by_key)
    if count:
        finding = f"in {count} of the {len(doubted_by_key)} key frames, what moves in {name} is covered or unclear"
        notices.add(Notice("key-frames-doubted", f"{finding}, so the gesture may be learnt badly"))


def _with_gesture(head_groups: tuple[HeadGroup, ...], gesture: HeadGroup) -> tuple[HeadGroup, ...]:
    """The head groups with `gesture` in place of an earlier one of its name, or else after them."""
    for index, head_group in enumerate(head_groups):
        if is_taught(head_group) and head_group.names == gesture.names:
            return (*head_groups[:index], gesture, *head_groups[index + 1 :])
    return (*head_groups, gesture)


def _records(model: Model) -> list[dict[str, Any]]:
    """The card's entries on lessons. A card is free-form JSON from a file, so it may hold anything."""
    taught = model.card.get("taught")
    if not isinstance(taught, list):
        return []
    return [record for record in taught if isinstance(record, dict)]
