"""CK+ and UNBC-McMaster, which keep a small file of numbers for each coded image."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from rtau.datasets.importers.job import ImportJob
from rtau.datasets.labels import intensity
from rtau.errors import InputError
from rtau.files.spreadsheets import read_lines, to_whole
from rtau.results import MAX_INTENSITY

CK_EXPRESSIONS = {1: "anger", 2: "contempt", 3: "disgust", 4: "fear", 5: "happiness", 6: "sadness", 7: "surprise"}
CK_AUS = range(1, 47)  # higher codes are for the head, the eyes and speech
UNBC_AUS = (4, 6, 7, 9, 10, 12, 20, 25, 26, 27)  # AU43 is coded too, but only as present or absent
PAIN_STEPS = (1, 2, 3, 4, 6)  # the PSPI scores at which each of the levels 1 to 5 begins
MAX_PSPI = 16


def ck(job: ImportJob) -> None:
    """`S005_001_00000011_facs.txt` codes the peak image `S005_001_00000011.png`."""
    coded = []
    for file, image in _with_images(job, r"(S\d+_\d+_\d+)_facs\.txt", "S005_001_00000011_facs.txt"):
        coded.append((file, image, image.name.split("_")[0], _facs(file)))
    _add_facs(job, coded, CK_AUS)


def ck_expressions(job: ImportJob) -> None:
    """`S005_001_00000011_emotion.txt` names a posed expression, which is 0 on the first image and 5 on that one."""
    firsts = {image.parent: image for image in reversed(job.images)}
    for file, peak in _with_images(job, r"(S\d+_\d+_\d+)_emotion\.txt", "S005_001_00000011_emotion.txt"):
        if name := CK_EXPRESSIONS.get(_score(file, "the expression's code", len(CK_EXPRESSIONS))):
            subject = peak.name.split("_")[0]
            if firsts[peak.parent] != peak:
                job.add(file, firsts[peak.parent], 1, subject, {name: 0.0})
            job.add(file, peak, 1, subject, {name: MAX_INTENSITY})


def unbc(job: ImportJob) -> None:
    """`ll042t1aaaff001_facs.txt` codes `ll042t1aaaff001.png`: its AUs, or under the folder `PSPI` its pain score."""
    coded = []
    for file, image in _with_images(job, r"([a-z]{2}\d{3}\w+)_facs\.txt", "ll042t1aaaff001_facs.txt"):
        subject = image.name[:5]
        if "PSPI" in file.absolute().parts[-4:]:
            job.add(file, image, 1, subject, {"pain": bisect_right(PAIN_STEPS, _score(file, "PSPI", MAX_PSPI))})
        else:
            coded.append((file, image, subject, _facs(file)))
    _add_facs(job, coded, UNBC_AUS)


def _with_images(job: ImportJob, pattern: str, example: str) -> Iterator[tuple[Path, Path]]:
    images = defaultdict(list)
    for image in job.images:
        images[image.stem.casefold()].append(image)
    for file, match in job.named(pattern, example):
        if found := job.only(images[match[1].casefold()], file.name):
            yield file, found


def _add_facs(job: ImportJob, coded: list[tuple[Path, Path, str, dict[int, float]]], aus: Iterable[int]) -> None:
    """An AU that a file does not list is absent. One that is never graded has nothing to teach, and gets no column."""
    graded = {au for *_, codes in coded for au, value in codes.items() if value > 0}.intersection(aus)
    for file, image, subject, codes in coded:
        job.add(file, image, 1, subject, {f"AU{au:02}": codes.get(au, 0.0) for au in graded})


def _facs(file: Path) -> dict[int, float]:
    """Lines of `AU intensity ...`. Intensity 0 means present but not graded. Of two sides, the stronger counts."""
    codes: dict[int, float] = defaultdict(lambda: math.nan)
    for place, cells in _numbers(file):
        if len(cells) < 2:
            raise InputError(f"{place}: there should be an AU and its intensity, with a space between them")
        au = to_whole(place, "the AU", cells[0])
        codes[au] = np.fmax(codes[au], intensity(place, f"AU{au:02}", cells[1]) or math.nan)
    return codes


def _score(file: Path, name: str, highest: int) -> int:
    scores = [to_whole(place, name, cell) for place, cells in _numbers(file) for cell in cells]
    if len(scores) != 1 or not 0 <= scores[0] <= highest:
        raise InputError(f"{file} should hold only {name}, a number 0-{highest}; unpack the data set again")
    return scores[0]


def _numbers(file: Path) -> Iterator[tuple[str, list[str]]]:
    return ((f"{file} line {line}", text.split()) for line, text in enumerate(read_lines(file), 1) if text.strip())
