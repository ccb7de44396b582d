"""Choosing the frames to code: a random share for checking, and varied ones for adapting."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rtau.adaptation.scoring import ScoredFace, score_face
from rtau.adaptation.visible import needs_any, shows_enough
from rtau.adaptation.warm_start import adaptable_heads
from rtau.datasets.footage import Footage
from rtau.datasets.labels import CHECKING
from rtau.errors import InputError
from rtau.face.quality import judge_quality
from rtau.files.media import is_image
from rtau.learn.choice import most_informative
from rtau.learn.warm_start import whitened
from rtau.model.frozen import Model
from rtau.model.predictor import Predictor
from rtau.parts import Parts
from rtau.results import Floats, Frame, Progress, silent
from rtau.review.coding_file import ADAPTING, RESTING, ChosenFrame
from rtau.review.inputs import Material
from rtau.text import plural
from rtau.tracking.single_frame import QuickInspector, is_ambiguous
from rtau.video.picking import USUAL_FPS, count_frames, frames_at_ahead
from rtau.video.sizes import size_of
from rtau.video.sources import frames

log = logging.getLogger(__name__)

CANDIDATES_PER_FRAME = 8  # are read for each frame that is to be coded
MIN_STEP_S = 0.2  # between candidates
MIN_CHECKING_GAP_S = 0.5  # a frame that is nearer to a checking frame would give its answer away to the fit
CLEAR_QUALITY = 0.9

_Places = dict[Path, dict[int, list[Material]]]  # by video and frame number, the material for which it was drawn


@dataclass(frozen=True, eq=False)
class _Candidate:
    """A frame that shows one face, and enough of it."""

    footage: Footage
    subject: str
    frame: int
    time: float  # seconds
    features: Floats
    scores: Floats  # of `Predictor.names`
    doubted: Parts
    quality: float  # `Face.quality`, of this frame alone


def choose_frames(
    material: Sequence[Material],
    model: Model,
    names: Sequence[str],
    adapting_count: int,
    checking_count: int,
    progress: Progress = silent,
) -> list[ChosenFrame]:
    """The frames in the order in which they are coded, then each subject's calmest. The same input gives the same.

    The two kinds are shuffled together, so that whoever stops early has some of each. `names` are the AUs to code.
    """
    random = np.random.default_rng(0)
    wanted_count = adapting_count + checking_count
    predictor = Predictor(model)
    candidates = _read_candidates(material, predictor, CANDIDATES_PER_FRAME * wanted_count, random, progress)

    shuffled = [candidates[index] for index in random.permutation(len(candidates))]
    checking, others = _draw_checking(shuffled, checking_count, adapting_share=adapting_count / wanted_count)
    in_view = [candidate for candidate in others if not needs_any(model, names, candidate.doubted).any()]
    adapting = _varied(in_view or others, model, [predictor.names.index(name) for name in names], adapting_count)
    if len(checking) + len(adapting) < wanted_count:
        message = "the input has room for only %d frames for adapting, and %d for checking"
        log.warning(message, len(adapting), len(checking))

    # Sorting by each frame's place among its own kind deals the kinds out evenly, with the best for adapting first.
    places = [(index / len(checking), CHECKING, frame) for index, frame in enumerate(checking)]
    places += [(index / len(adapting), ADAPTING, frame) for index, frame in enumerate(adapting)]
    chosen = [_chosen(candidate, purpose) for _, purpose, candidate in sorted(places, key=lambda place: place[:2])]
    subjects = {frame.subject for frame in chosen}
    calmest = _calmest_of_each([candidate for candidate in candidates if candidate.subject in subjects])
    return chosen + [_chosen(candidate, RESTING) for candidate in calmest]


def _read_candidates(
    material: Sequence[Material], predictor: Predictor, count: int, random: np.random.Generator, progress: Progress
) -> list[_Candidate]:
    candidates = []
    crowded_count = 0
    places = _draw_places(material, count, random, progress)
    total = sum(len(pieces) for pieces_at in places.values() for pieces in pieces_at.values())
    with QuickInspector() as inspector:
        for done, (piece, frame) in enumerate(_frames_of(places)):
            progress("Choosing frames", done, total)
            faces = inspector.faces(frame)
            if is_ambiguous(faces):
                crowded_count += 1
            elif faces:
                candidates.append(_candidate(piece, frame, score_face(faces[0], predictor, size_of(frame.image))))
    candidates = [candidate for candidate in candidates if shows_enough(candidate.doubted)]

    advice = "say where each person is, with --person or a manifest's column roi"
    if crowded_count > len(candidates):
        raise InputError(f"most frames show more than one face; {advice}")
    if not candidates:
        raise InputError("no frame shows a clear face; check the input with rtau process")
    if crowded_count:
        log.warning("passing over %s with more than one face; %s", plural(crowded_count, "frame"), advice)
    return candidates


def _candidate(piece: Material, frame: Frame, face: ScoredFace) -> _Candidate:
    scores = face.scores[: len(face.predictor.names)]
    quality, _ = judge_quality(face.doubt_measures)
    return _Candidate(
        piece.footage, piece.subject, frame.number, frame.time, face.features, scores, face.doubted, quality
    )


def _draw_places(material: Sequence[Material], count: int, random: np.random.Generator, progress: Progress) -> _Places:
    """About `count` frames' numbers, drawn evenly from all the material. A long video gives more than a short one."""
    ranges = []
    for done, piece in enumerate(material):
        progress("Opening videos", done, len(material))
        ranges.append(_frame_range(piece))
    ends = np.cumsum([len(numbers) for numbers in ranges])
    if not len(ends) or not ends[-1]:
        raise InputError("the input holds no frame that can be read")
    places: _Places = defaultdict(lambda: defaultdict(list))
    for drawn in np.sort(random.choice(ends[-1], min(count, ends[-1]), replace=False)):
        index = int(np.searchsorted(ends, drawn, side="right"))
        piece = material[index]
        number = ranges[index][drawn - ends[index]]
        places[piece.footage.video][number].append(piece)
    return places


def _frame_range(piece: Material) -> range:
    """The frames that may be candidates. An unreadable file has none, so that it does not cost a study its review."""
    video = piece.footage.video
    if is_image(video) and video.is_file():
        return range(1, 2)
    try:
        with frames(video, warn=False) as source:
            fps = source.fps or USUAL_FPS
        count = count_frames(video)
    except InputError as error:
        log.warning("passing over a video: %s", error)
        return range(0)
    first = 1 + math.ceil(piece.span.start * fps)
    last = int(min(count, piece.span.end * fps))
    return range(first, last + 1, max(round(MIN_STEP_S * fps), 1))


def _frames_of(places: _Places) -> Iterator[tuple[Material, Frame]]:
    """Each video is read once, however many people and trials it holds."""
    for video, pieces_at in places.items():
        try:
            for frame in frames_at_ahead(video, pieces_at):
                holders = [piece for piece in pieces_at[frame.number] if piece.span.holds(frame.time)]
                one_of_each_footage = {piece.footage: piece for piece in holders}  # trials may overlap
                for piece in one_of_each_footage.values():
                    yield piece, piece.footage.cropped(frame)
        except InputError as error:
            log.warning("passing over a video: %s", error)


def _draw_checking(
    shuffled: list[_Candidate], count: int, adapting_share: float
) -> tuple[list[_Candidate], list[_Candidate]]:
    """The first `count`, and the candidates that are near none of those. If there are few, each kind gets a share."""
    checking: list[_Candidate] = []
    others = shuffled
    for candidate in shuffled[:count]:
        checking.append(candidate)
        others = [other for other in others if not _is_near(other, candidate)]
        if len(others) < adapting_share * (len(others) + len(checking)):
            break
    return checking, others


def _is_near(first: _Candidate, second: _Candidate) -> bool:
    return abs(first.time - second.time) < MIN_CHECKING_GAP_S and first.footage == second.footage


def _varied(candidates: list[_Candidate], model: Model, outputs: list[int], count: int) -> list[_Candidate]:
    """`outputs` are the places, among a candidate's scores, of the AUs to code."""
    if not candidates:
        return []
    trained = adaptable_heads(model)[0].trained
    assert trained.encoder is not None
    z = trained.scaled(np.array([candidate.features for candidate in candidates]), model.backbone)
    codes = z @ whitened(trained.encoder, np.asarray(trained.anchor)).T
    scores = np.array([candidate.scores[outputs] for candidate in candidates])
    return [candidates[row] for row in most_informative(codes, scores, count)]


def _calmest_of_each(candidates: list[_Candidate]) -> list[_Candidate]:
    calmest: dict[str, _Candidate] = {}
    for candidate in sorted(candidates, key=_resting_order):
        calmest.setdefault(candidate.subject, candidate)
    return list(calmest.values())


def _resting_order(candidate: _Candidate) -> tuple[int, bool, float]:
    """Sorts clear faces first, and then by how much the model reads. It reads little in a face that is half covered."""
    return len(candidate.doubted), candidate.quality < CLEAR_QUALITY, candidate.scores.clip(0).sum()


def _chosen(candidate: _Candidate, purpose: str) -> ChosenFrame:
    return ChosenFrame(candidate.footage, candidate.frame, candidate.subject, purpose)
