"""DISFA and BP4D, which keep a file of `frame,intensity` lines for each recording and AU."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from rtau.datasets.importers.job import ImportJob
from rtau.datasets.labels import intensity
from rtau.files.spreadsheets import read_headerless
from rtau.video.sources import frames

log = logging.getLogger(__name__)


def disfa(job: ImportJob) -> None:
    """`SN001_au12.txt` labels `LeftVideoSN001_comp.avi`, or the right camera's video. Frames count from 1."""
    files = defaultdict(list)
    for file, match in job.named(r"(SN\d+)_au(\d+)\.txt", "SN001_au12.txt"):
        files[match[1].upper()].append((file, f"AU{int(match[2]):02}"))
    for subject, labelled in files.items():
        left, right = (
            [video for video in job.videos if re.match(rf"{side}Video{subject}(?!\d)", video.name, re.IGNORECASE)]
            for side in ("Left", "Right")
        )
        if not (video := job.only(left or right, subject)):
            continue
        with frames(video) as source:
            count = source.count
        beyond = set()
        for file, name in labelled:
            for where, frame, value in _codes(file, name, first=1):
                if count and frame > count:
                    beyond.add(frame)
                else:
                    job.add(where, video, frame, subject, {name: value})
        if beyond:
            log.warning("%s has %d frames, but labels run to %d; the rest are left out", video, count, max(beyond))


def bp4d(job: ImportJob) -> None:
    """In `F001_T1_AU06.csv`, frame 2440 is the image `F001/T1/2440.jpg`, however its number is padded."""
    images = defaultdict(list)
    for image in job.images:
        if match := re.search(r"(?:^|/)([FM])(\d+)/T(\d+)/(\d+)\.\w+$", image.absolute().as_posix(), re.IGNORECASE):
            images[match[1].upper(), *map(int, match.groups()[1:])].append(image)
    found: dict[tuple[str | int, ...], Path | None] = {}
    for file, match in job.named(r"([FM])(\d+)_T(\d+)_AU(\d+)\.csv", "F001_T1_AU06.csv"):
        sex, person, task, name = match[1].upper(), int(match[2]), int(match[3]), f"AU{int(match[4]):02}"
        subject = f"{sex}{person:03}"
        for where, frame, value in _codes(file, name, first=0):
            if (key := (sex, person, task, frame)) not in found:
                found[key] = job.only(images[key], f"{subject}/T{task}/{frame}")
            if picture := found[key]:
                job.add(where, picture, 1, subject, {name: value})


def _codes(file: Path, name: str, first: int) -> Iterator[tuple[str, int, float]]:
    sheet = read_headerless(file, ("frame", "intensity"))
    for line, cells in sheet:
        frame = sheet.whole(line, "frame", cells[0])
        if frame < first:
            raise sheet.error(line, f"frame is {frame}, but this data set counts from {first}")
        yield sheet.place(line), frame, intensity(sheet.place(line), name, cells[1])
