"""ELAN's annotation files: a tier for each AU, whose annotations hold intensities."""

import logging
from bisect import bisect_left, bisect_right
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from rtau.datasets.importers.job import ImportJob
from rtau.datasets.labels import intensity
from rtau.datasets.names import label_names
from rtau.errors import InputError
from rtau.extras import require
from rtau.files.spreadsheets import quoted, to_whole
from rtau.video.names import is_video
from rtau.video.sources import frames

log = logging.getLogger(__name__)

Span = tuple[int, int, float]  # start and end in milliseconds, and the intensity


def elan(job: ImportJob) -> None:
    """An annotation labels the frames from its start up to its end, by the video's own clock."""
    for file, _ in job.named(r".+\.eaf", "talk.eaf"):
        document = _parse(file)
        tiers = _tiers(file, document)
        links = (media for media in document.media_descriptors if is_video(_linked_path(media)))
        linked: dict[str, str] = next(links, {})
        if not (video := job.only(_candidates(job, file, linked), file.name)):
            continue
        origin = to_whole(str(file), "TIME_ORIGIN", linked.get("TIME_ORIGIN", "0"))  # the video's time at ELAN's zero
        with frames(video) as source:  # ELAN counts from the start of the media, which may be that of its sound
            shown = {frame.number: round((frame.time + source.offset) * 1000) - origin for frame in source}
        numbers, times = list(shown), list(shown.values())
        subject = job.subject_of(video)
        for name, spans in tiers.items():
            covered = set()
            for start, end, value in spans:
                where = _place(file, start)
                for index in _frames_within(times, start, end, f"{where}: {name}", video):
                    covered.add(index)
                    job.add(where, video, numbers[index], subject, {name: value})
            for index in range(len(times)) if job.fill_zero else ():
                if index not in covered:
                    job.add(file, video, numbers[index], subject, {name: 0.0})


def _parse(file: Path) -> Any:
    pympi = require("pympi.Elan", "elan", "An .eaf file")
    try:
        return pympi.Eaf(file, suppress_version_warning=True)
    except Exception as error:  # pympi raises a plain Exception, and whatever a missing attribute causes
        raise InputError(f"{file} cannot be read as an ELAN file; open it in ELAN and save it again") from error


def _tiers(file: Path, document: Any) -> dict[str, list[Span]]:
    tiers: dict[str, list[Span]] = {}
    ignored = []
    names = label_names(str(file), [tier.strip() for tier in document.get_tier_names()])
    for tier in document.get_tier_names():
        try:
            annotations = [annotation[:3] for annotation in document.get_annotation_data_for_tier(tier)]
        except KeyError:  # an annotation refers to one that has no times
            annotations = [(None, None, "")]
        if name := names.get(tier.strip()):
            tiers.setdefault(name, []).extend(_span(file, name, *annotation) for annotation in annotations)
        elif annotations:
            ignored.append(quoted(tier))
    if not tiers:
        raise InputError(f"{file} has no tier of intensities; name one like AU12, or like pain_r")
    if ignored:
        log.warning("%s: ignored the tiers %s, which are not named like AU12 or pain_r", file, ", ".join(ignored))
    return tiers


def _span(file: Path, name: str, start: int | None, end: int | None, text: str) -> Span:
    if start is None or end is None:
        raise InputError(f"{file}: an annotation of {name} has no times of its own; align it in ELAN")
    return start, end, intensity(_place(file, start), name, text.strip())


def _place(file: Path, milliseconds: int) -> str:
    return f"{file} at {milliseconds / 1000:.3f} s"


def _frames_within(times: list[int], start: int, end: int, what: str, video: Path) -> range:
    """Indices of frames. An annotation too short to hold the start of any frame takes the one then on the screen."""
    last_shown_for = times[-1] - times[-2] if len(times) > 1 else 0
    if start > times[-1] + last_shown_for:
        raise InputError(f"{what} starts after the end of {video}; check that it is the right video")
    if end <= times[0]:
        return range(0)
    shown = max(bisect_right(times, start) - 1, 0)
    return range(bisect_left(times, start), bisect_left(times, end)) or range(shown, shown + 1)


def _linked_path(media: dict[str, str]) -> PurePosixPath:
    return PurePosixPath(media.get("RELATIVE_MEDIA_URL") or media.get("MEDIA_URL", "").replace("\\", "/"))


def _candidates(job: ImportJob, file: Path, linked: dict[str, str]) -> list[Path]:
    """The video at the relative link, or else those of its name, or with no link those named like the file."""
    if not linked:
        return [video for video in job.videos if video.stem == file.stem]
    link = _linked_path(linked)
    if job.media is None and "RELATIVE_MEDIA_URL" in linked and (file.parent / link).is_file():
        return [file.parent / link]
    return [video for video in job.videos if video.name in (link.name, unquote(link.name))]
