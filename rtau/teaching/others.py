"""Counter-examples: spans of the lesson's video, and further videos, in which the gesture is never made."""

import logging
import os
from collections.abc import Iterable
from numbers import Real

from rtau.errors import InputError, SettingError
from rtau.estimator.estimator import Estimator
from rtau.estimator.settings import Settings
from rtau.files import PathLike
from rtau.limits import MAX_OTHER_SECONDS
from rtau.results import Progress
from rtau.spans import Span, parse_span
from rtau.teaching.lesson import Footage, Shot
from rtau.video.sources import frames

log = logging.getLogger(__name__)

Other = PathLike | tuple[float, float]
MAX_STILLS = 2000  # of one folder


def check_others(given: Other | Iterable[Other] | None) -> tuple[list[Span], list[PathLike]]:
    """The spans, joined where they overlap, and the videos. This reads no video."""
    listed = [] if given is None else [given] if isinstance(given, str) or not isinstance(given, Iterable) else [*given]
    if len(listed) == 2 and all(isinstance(each, Real) for each in listed):
        listed = [tuple(listed)]  # type: ignore[list-item]
    spans: list[Span | None] = []
    videos = []
    for each in listed:
        if isinstance(each, str | os.PathLike) and os.path.exists(each):  # noqa: PTH110 (Path raises on long text)
            videos.append(each)
        elif span := parse_span(each):
            spans.append(span)
        elif isinstance(each, str) and all(parts := [parse_span(part) for part in each.split(",")]):
            spans += parts
        else:
            raise SettingError(f"the counter-example {each!r:.200} is neither a file nor seconds such as 4.4-7.5")
    joined: list[Span] = []
    for span in sorted(filter(None, spans)):
        if joined and span.start <= joined[-1].end:
            joined[-1] = Span(joined[-1].start, max(span.end, joined[-1].end))
        else:
            joined.append(span)
    if (seconds := sum(end - start for start, end in joined)) > MAX_OTHER_SECONDS:
        raise SettingError(f"the counter-examples span {seconds:g} s, but the limit is {MAX_OTHER_SECONDS}")
    return joined, list(dict.fromkeys(videos))


def read_others(videos: list[PathLike], settings: Settings, fps: float | None, progress: Progress) -> list[list[Shot]]:
    """The shots of each video. They share the limit: each has an equal part of what the ones before it have left."""
    stretches, left = [], float(MAX_OTHER_SECONDS)
    for place, video in enumerate(videos):
        footage, share = Footage(settings.model.feature_set), left / (len(videos) - place)
        with frames(video, fps=fps if os.path.isdir(video) else None) as source, Estimator.of(settings) as estimator:  # noqa: PTH112
            if source.live:
                raise SettingError(f"{source.name} is live, but a counter-example must be a recording")
            for count, frame in enumerate(source):
                if frame.time > share or (source.stills and count == MAX_STILLS):
                    log.warning("only the first %d frames of %s serve as counter-examples", count, source.name)
                    break
                progress("Reading the counter-examples", count + 1, source.count)
                if source.stills or footage.due(frame.time):
                    [result] = estimator.feed(frame)
                    footage.add(estimator.observed, result)
        if all(shot.features is None for shot in footage.shots):
            raise InputError(f"no face was found in the counter-example {source.name}")
        stretches.append(footage.shots)
        left -= footage.shots[-1].time
    return stretches
