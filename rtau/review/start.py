"""Beginning a review, or taking one up again."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from rtau.adaptation.warm_start import adaptable_heads
from rtau.crops import NamedPerson
from rtau.datasets.labels import KEYS
from rtau.datasets.names import au_name
from rtau.errors import InputError, SettingError
from rtau.files.atomic import refuse_overwrite
from rtau.files.output_lock import lock_name
from rtau.files.provenance import holds_something
from rtau.files.spreadsheets import quoted, read_sheet
from rtau.model.frozen import Model
from rtau.results import AUS, MOUTH_AUS, Progress
from rtau.review.choice import choose_frames
from rtau.review.coding_file import ChosenFrame, CodingFile
from rtau.review.inputs import SHEET_SUFFIXES, gather_material
from rtau.review.session import ReviewSession

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ReviewRequest:
    """What the user asked for. Once the label file exists, it decides the frames."""

    inputs: Sequence[str]
    output: Path
    root: Path | None
    aus: Sequence[str]  # as typed, each alone or between commas
    adapting_count: int
    checking_count: int
    people: Sequence[NamedPerson] = ()


@contextmanager
def open_review(request: ReviewRequest, model: Model, progress: Progress) -> Iterator[ReviewSession]:
    """The session, with its label file written and locked against a second review."""
    refuse_overwrite([request.output], request.inputs)
    file = CodingFile(request.output, request.root)
    codable = _codable_names(model)
    names = _parse_names(request.aus, codable)
    lock = lock_name(request.output)
    try:
        if holds_something(request.output):
            _check_resumable(file, request.inputs)
            names = names or [name for name in file.names() if name in codable]
        elif other := _other_coders_file(request):
            names = names or [name for name in other.names() if name in codable]
            file.create([frame.blank() for frame in other.read()], names)
        else:
            names = names or [name for name in codable if name in AUS]
            material = gather_material(request.inputs, request.people)
            counts = (request.adapting_count, request.checking_count)
            file.create(choose_frames(material, model, names, *counts, progress), names)
        if not names:
            raise SettingError(f"{request.output} has no column for an AU; name some with --aus")
        with closing(ReviewSession(file, names, model)) as session:
            yield session
    finally:
        lock.release()


def _codable_names(model: Model) -> list[str]:
    return [name for entry in adaptable_heads(model) for name in entry.heads.names if name in (*AUS, *MOUTH_AUS)]


def _parse_names(typed: Sequence[str], codable: Sequence[str]) -> list[str]:
    """`12`, `au12` and `AU12` all mean AU12."""
    names = []
    for text in " ".join(typed).replace(",", " ").split():
        name = au_name(text) or au_name(f"AU{text}")
        if name is None or name not in codable:
            raise SettingError(f"cannot code {quoted(text)}; choose from {', '.join(codable)}")
        names.append(name)
    return list(dict.fromkeys(names))


def _other_coders_file(request: ReviewRequest) -> CodingFile | None:
    """The input, if it is another review's label file. Unlike a manifest, that has a column of frames."""
    for path in map(Path, request.inputs):
        if path.suffix.lower() in SHEET_SUFFIXES and read_sheet(path, KEYS[:1]).find("frame") is not None:
            if len(request.inputs) > 1:
                raise SettingError(f"{path} is a label file, whose frames are coded again; give no other input")
            other = CodingFile(path, request.root)
            _require_videos(other, other.read())
            return other
    return None


def _check_resumable(file: CodingFile, inputs: Sequence[str]) -> None:
    """Refuse a file whose videos have moved, or that was begun for other videos."""
    chosen = file.read()
    _require_videos(file, chosen)
    if any(Path(name).suffix.lower() in SHEET_SUFFIXES for name in inputs):
        return
    offered = {piece.footage.video for piece in gather_material(inputs)}
    if offered.isdisjoint(frame.footage.video for frame in chosen):
        raise InputError(f"{file.path} holds a review of other videos; choose another name for this one")


def _require_videos(file: CodingFile, chosen: Sequence[ChosenFrame]) -> None:
    """A review goes on as long as some of its videos are there."""
    missing = [frame for frame in chosen if not frame.footage.video.exists()]
    if not missing:
        return
    problem = f"{file.path} line {missing[0].line}: {missing[0].footage.video} has moved"
    advice = "put it back, or give --root, the folder that the file's paths now start from"
    if len(missing) == len(chosen):
        raise InputError(f"{problem}; {advice}. Your answers are safe")
    log.warning("%s, so %d frames cannot be shown; %s", problem, len(missing), advice)
