"""CK+ and UNBC-McMaster, which keep a small file of numbers for each coded image."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rtau.datasets.importers.job import ImportJob
from rtau.datasets.intensities import parse_intensity
from rtau.errors import InputError
from rtau.files.spreadsheets import read_lines, to_whole
from rtau.results import MAX_INTENSITY

CK_EXPRESSIONS = {1: "anger", 2: "contempt", 3: "disgust", 4: "fear", 5: "happiness", 6: "sadness", 7: "surprise"}
CK_AUS = range(1, 47)  # higher codes are for the head, the eyes and speech
UNBC_AUS = (4, 6, 7, 9, 10, 12, 20, 25, 26, 27)  # AU43 is coded too, but only as present or absent
PAIN_STEPS = (1, 2, 3, 4, 6)  # the PSPI scores at which each of the levels 1 to 5 begins
MAX_PSPI = 16


@dataclass(frozen=True)
class _CodedImage:
    """An image with what its FACS file lists."""

    file: Path
    image: Path
    subject: str
    intensities: dict[int, float]  # by AU number; NaN for one that is present but not graded


def import_ck(job: ImportJob) -> None:
    """Read `S005_001_00000011_facs.txt` as the AUs of the peak image `S005_001_00000011.png`."""
    coded_images = []
    for file, image in _files_with_images(job, r"(S\d+_\d+_\d+)_facs\.txt", "S005_001_00000011_facs.txt"):
        coded_images.append(_CodedImage(file, image, _ck_subject(image), _read_facs(file)))
    _add_coded_images(job, coded_images, CK_AUS)


def import_ck_expressions(job: ImportJob) -> None:
    """Read `S005_001_00000011_emotion.txt` as a posed expression: 0 on the sequence's first image, 5 on that one."""
    first_in_folder: dict[Path, Path] = {}
    for image in job.images:
        first_in_folder.setdefault(image.parent, image)
    for file, peak in _files_with_images(job, r"(S\d+_\d+_\d+)_emotion\.txt", "S005_001_00000011_emotion.txt"):
        code = _read_score(file, "the expression's code", highest=len(CK_EXPRESSIONS))
        if code not in CK_EXPRESSIONS:
            continue
        expression = CK_EXPRESSIONS[code]
        subject = _ck_subject(peak)
        first = first_in_folder[peak.parent]
        if first != peak:
            job.add_image(file, first, subject, {expression: 0.0})
        job.add_image(file, peak, subject, {expression: MAX_INTENSITY})


def import_unbc(job: ImportJob) -> None:
    """Read `ll042t1aaaff001_facs.txt` as the AUs of `ll042t1aaaff001.png`, or under the folder `PSPI` as its pain."""
    coded_images = []
    for file, image in _files_with_images(job, r"([a-z]{2}\d{3}\w+)_facs\.txt", "ll042t1aaaff001_facs.txt"):
        subject = image.name[:5]
        is_pain_score = "PSPI" in file.absolute().parts[-4:]  # PSPI/subject/sequence/file
        if is_pain_score:
            pspi = _read_score(file, "PSPI", highest=MAX_PSPI)
            job.add_image(file, image, subject, {"pain": bisect_right(PAIN_STEPS, pspi)})
        else:
            coded_images.append(_CodedImage(file, image, subject, _read_facs(file)))
    _add_coded_images(job, coded_images, UNBC_AUS)


def _ck_subject(image: Path) -> str:
    return image.name.split("_")[0]


def _files_with_images(job: ImportJob, pattern: str, example: str) -> Iterator[tuple[Path, Path]]:
    """Each label file that matches, with the image whose stem is the pattern's group."""
    images_by_stem = defaultdict(list)
    for candidate in job.images:
        images_by_stem[candidate.stem.casefold()].append(candidate)
    for file, match in job.find_label_files(pattern, example):
        image = job.choose_media(images_by_stem[match[1].casefold()], file.name)
        if image:
            yield file, image


def _add_coded_images(job: ImportJob, coded_images: list[_CodedImage], aus: Iterable[int]) -> None:
    """An AU that a file does not list is absent. One that is never graded has nothing to teach, and gets no column."""
    graded_aus: set[int] = set()
    for coded in coded_images:
        graded_aus.update(au for au, intensity in coded.intensities.items() if intensity > 0)
    graded_aus.intersection_update(aus)
    for coded in coded_images:
        intensities = {f"AU{au:02}": coded.intensities.get(au, 0.0) for au in graded_aus}
        job.add_image(coded.file, coded.image, coded.subject, intensities)


def _read_facs(file: Path) -> dict[int, float]:
    """The intensity of each AU in lines of `AU intensity ...`. Of two sides, the stronger counts."""
    intensities: dict[int, float] = {}
    for place, cells in _split_lines(file):
        if len(cells) < 2:
            raise InputError(f"{place}: there should be an AU and its intensity, with a space between them")
        au = to_whole(place, "the AU", cells[0])
        intensity = parse_intensity(place, f"AU{au:02}", cells[1])
        if intensity == 0:  # present, but not graded
            intensity = math.nan
        intensities[au] = np.fmax(intensities.get(au, math.nan), intensity)
    return intensities


def _read_score(file: Path, name: str, highest: int) -> int:
    """The one whole number that a file holds."""
    scores: list[int] = []
    for place, cells in _split_lines(file):
        scores.extend(to_whole(place, name, cell) for cell in cells)
    if len(scores) != 1 or not 0 <= scores[0] <= highest:
        raise InputError(f"{file} should hold only {name}, a number 0-{highest}; unpack the data set again")
    return scores[0]


def _split_lines(file: Path) -> Iterator[tuple[str, list[str]]]:
    """The place and the words of each line that is not blank."""
    for line, text in enumerate(read_lines(file), 1):
        if text.strip():
            yield f"{file} line {line}", text.split()
