"""DISFA and BP4D, which keep a file of `frame,intensity` lines for each recording and AU."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from rtau.datasets.importers.job import ImportJob
from rtau.datasets.intensities import parse_intensity
from rtau.files.spreadsheets import read_headerless
from rtau.video.sources import frames

log = logging.getLogger(__name__)

_DISFA_LABELS = r"(?P<subject>SN\d+)_au(?P<au>\d+)\.txt"
_BP4D_LABELS = r"(?P<sex>[FM])(?P<person>\d+)_T(?P<task>\d+)_AU(?P<au>\d+)\.csv"
_BP4D_IMAGE = r"(?:^|/)(?P<sex>[FM])(?P<person>\d+)/T(?P<task>\d+)/(?P<frame>\d+)\.\w+$"


def import_disfa(job: ImportJob) -> None:
    """Read `SN001_au12.txt` as labels of `LeftVideoSN001_comp.avi`, or else of the right camera's video."""
    files_by_subject = defaultdict(list)
    for file, match in job.find_label_files(_DISFA_LABELS, "SN001_au12.txt"):
        files_by_subject[match["subject"].upper()].append((file, _au_of(match)))
    for subject, au_files in files_by_subject.items():
        candidates = _disfa_videos(job, "Left", subject) or _disfa_videos(job, "Right", subject)
        video = job.choose_media(candidates, subject)
        if video:
            _add_disfa_video(job, video, subject, au_files)


def _disfa_videos(job: ImportJob, camera: str, subject: str) -> list[Path]:
    return [video for video in job.videos if re.match(rf"{camera}Video{subject}(?!\d)", video.name, re.IGNORECASE)]


def _add_disfa_video(job: ImportJob, video: Path, subject: str, au_files: list[tuple[Path, str]]) -> None:
    with frames(video) as source:
        frame_count = source.count
    last_left_out = 0
    for file, au in au_files:
        for place, frame, intensity in _read_lines(file, au, first_frame=1):
            if frame_count and frame > frame_count:
                last_left_out = max(last_left_out, frame)
            else:
                job.add(place, video, frame, subject, {au: intensity})
    if last_left_out:
        log.warning("%s has %d frames, but labels run to %d; the rest are left out", video, frame_count, last_left_out)


def import_bp4d(job: ImportJob) -> None:
    """Read `F001_T1_AU06.csv`, whose frame 2440 is the image `F001/T1/2440.jpg`, however its numbers are padded."""
    candidates = defaultdict(list)
    for file in job.images:
        if match := re.search(_BP4D_IMAGE, file.absolute().as_posix(), re.IGNORECASE):
            candidates[_bp4d_frame_name(match, int(match["frame"]))].append(file)
    chosen: dict[str, Path | None] = {}  # so that a missing image is noted once, and not for each AU
    for file, match in job.find_label_files(_BP4D_LABELS, "F001_T1_AU06.csv"):
        subject = _bp4d_subject(match)
        au = _au_of(match)
        for place, frame, intensity in _read_lines(file, au, first_frame=0):
            frame_name = _bp4d_frame_name(match, frame)
            if frame_name not in chosen:
                chosen[frame_name] = job.choose_media(candidates[frame_name], frame_name)
            image = chosen[frame_name]
            if image:
                job.add_image(place, image, subject, {au: intensity})


def _bp4d_subject(match: re.Match[str]) -> str:
    return f"{match['sex'].upper()}{int(match['person']):03}"


def _bp4d_frame_name(match: re.Match[str], frame: int) -> str:
    """Such as "F001/T1/2440", from the match of an image's path or of a label file's name."""
    return f"{_bp4d_subject(match)}/T{int(match['task'])}/{frame}"


def _au_of(match: re.Match[str]) -> str:
    return f"AU{int(match['au']):02}"


def _read_lines(file: Path, au: str, first_frame: int) -> Iterator[tuple[str, int, float]]:
    """Each line's place in the file, its frame and its intensity."""
    sheet = read_headerless(file, ("frame", "intensity"))
    for line, (frame_cell, intensity_cell) in sheet:
        frame = sheet.whole(line, "frame", frame_cell)
        if frame < first_frame:
            raise sheet.error(line, f"frame is {frame}, but this data set counts from {first_frame}")
        place = sheet.place(line)
        yield place, frame, parse_intensity(place, au, intensity_cell)
