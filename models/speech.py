"""Train the detector of speech, and score it on people whom it has not seen: python -m models.speech DATA WORK

In the scores, every frame of a talker counts as speech, pauses included, and every frame of PEDFE as silence. Each clip
is also read as a poor webcam would give it, and photographs that sway before one stand for people who sit still.
"""

import argparse
import pickle
import warnings
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

import rtau
from rtau.assets import SPEECH_WEIGHTS
from rtau.face.feature_sets import FACE_1
from rtau.face.speech import LEAD_S, LipMovement, SpeechNetwork, mouth_lengths
from rtau.files.atomic import atomic
from rtau.results import Floats, Frame
from rtau.tracking.observer import Observer
from rtau.video.sound import RATE_HZ, SoundTrack

PEDFE_EVERY = 3  # of its clips
COPIES = {"talk": (0, 1, 2, 3), "pedfe": (0, 1), "london": (1,)}  # of each clip. All but copy 0 are poor
STILL_SECONDS = 3
FOLDS = 4
UNITS = 16
ADDED_LOG_ODDS = 0.65  # makes up for silence being the commoner class, and sets the share of false alarms
# So that it answers quickly, it also learns from pieces of each clip that are joined on after a calm face.
CALM_FRAMES = 40
CALM_TAKES = 100
PIECE_S = 1.5
ANSWER_S = (0.25, 0.6)  # the part of a talker's piece that must be marked
LOUD_SHARE = 0.15  # of a clip's loudest hundredth of a second: the voice has begun
SETTLED_S = 0.3  # a talker's first frames show no movement yet, and are not trained on
GRID_SPEECH_S = (0.9, 2.3)  # GRID's clips begin and end in silence, and are surely spoken between these


@dataclass(frozen=True)
class Take:
    """One reading of one clip."""

    data_set: str
    subject: str
    is_poor: bool
    times: Floats  # (n,) seconds
    lengths: Floats  # (n, 4), as `mouth_lengths`

    @cached_property
    def evidence(self) -> Floats:
        movement = LipMovement(self.times[0], self.lengths[0])
        return np.array(list(map(movement.update, self.times, self.lengths)))

    @property
    def spoken_rows(self) -> np.ndarray:
        """Those of a talker's frames that surely hold speech."""
        start_s, end_s = GRID_SPEECH_S if self.subject.startswith("grid") else (SETTLED_S, np.inf)
        return (self.times > start_s) & (self.times < end_s)


def as_poor_webcam(frames: Iterable[Frame], rng: np.random.Generator) -> Iterator[Frame]:
    """Small, dim, noisy and compressed, at a half or a third of the rate, with a head that sways."""
    height_px = rng.uniform(150, 300)
    gain = rng.uniform(0.5, 1)
    noise = rng.uniform(1, 6)
    quality = int(rng.integers(25, 80))
    step = int(rng.choice([1, 2, 2, 3]))
    rates_hz = rng.uniform(0.1, 0.8, 3)
    for frame in frames:
        if frame.number % step:
            continue
        scale = height_px / len(frame.image)
        small = cv2.resize(frame.image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        height, width = small.shape[:2]
        tilt, right, down = np.sin(2 * np.pi * rates_hz * frame.time)
        move = cv2.getRotationMatrix2D((width / 2, height / 2), 4 * tilt, 1)
        move[:, 2] += 0.03 * height * np.array([right, down])
        moved = cv2.warpAffine(small, move, (width, height), borderMode=cv2.BORDER_REPLICATE)
        noisy = gain * moved + noise * rng.standard_normal((height, width, 1), np.float32)
        _, jpeg = cv2.imencode(".jpg", noisy.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, quality])
        yield replace(frame, image=cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def frames_of(path: Path) -> Iterator[Frame]:
    """A photograph is held for `STILL_SECONDS`."""
    for frame in rtau.frames(path):
        if frame.source:
            yield from (Frame(frame.image, number / 30, number + 1) for number in range(30 * STILL_SECONDS))
        else:
            yield frame


def read_take(path: Path, copy: int) -> Take:
    """Copy 0 is the clip as it is."""
    frames = frames_of(path)
    if copy:
        frames = as_poor_webcam(frames, np.random.default_rng([zlib.crc32(path.name.encode()), copy]))
    times = []
    lengths = []
    with Observer([FACE_1.name]) as observer:
        for frame in frames:
            for face in observer.observe(frame).faces:
                times.append(frame.time)
                lengths.append(mouth_lengths(face.features[FACE_1.name]))
    return Take(path.parent.name, path.stem.split("_")[0], bool(copy), np.array(times), np.array(lengths))


def gather(data: Path, kept: Path) -> list[Take]:
    """Every take, from the file `kept` if an earlier run wrote it."""
    if not kept.exists():
        jobs = []
        for data_set, copies in COPIES.items():
            paths = sorted(path for path in (data / data_set).iterdir() if path.suffix != ".csv")
            jobs += product(paths[:: PEDFE_EVERY if data_set == "pedfe" else 1], copies)
        with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
            takes = list(pool.map(read_take, *zip(*jobs, strict=True), chunksize=10))
        with atomic(kept) as draft:
            draft.write_bytes(pickle.dumps([vars(take) for take in takes if len(take.times) > 1]))
    return [Take(**fields) for fields in pickle.loads(kept.read_bytes())]


def joined_on(take: Take, calm_faces: list[Floats], rng: np.random.Generator) -> Iterator[Take]:
    """A piece from each second of the take, after a calm face. Its own frames begin at the time 0."""
    for start_s in np.arange(0, take.times[-1] - PIECE_S):
        rows = (take.times >= start_s) & (take.times < start_s + PIECE_S)
        if rows.any():
            lengths = take.lengths[rows]
            before = calm_faces[rng.integers(len(calm_faces))] + lengths[0]
            times = np.concatenate([np.arange(-CALM_FRAMES, 0) / 30, take.times[rows] - take.times[rows][0]])
            yield replace(take, times=times, lengths=np.vstack([before, lengths]))


def examples(takes: list[Take]) -> tuple[Floats, Floats]:
    """The evidence in frames of speech, and in frames of silence."""
    rng = np.random.default_rng(0)
    clean = [take for take in takes if take.data_set == "pedfe" and not take.is_poor and len(take.times) > CALM_FRAMES]
    openings = [take.lengths[:CALM_FRAMES] - take.lengths[CALM_FRAMES - 1] for take in clean]
    calm_faces = sorted(openings, key=lambda lengths: lengths.std(axis=0).sum())[:CALM_TAKES]
    speech = []
    silence = []
    for take in takes:
        if take.data_set != "talk":
            silence.append(take.evidence[::2])
            silence += [piece.evidence[CALM_FRAMES::2] for piece in joined_on(take, calm_faces, rng)]
            continue
        speech.append(take.evidence[take.spoken_rows])
        if take.subject.startswith("hdtf"):  # these talk throughout
            for piece in joined_on(take, calm_faces, rng):
                speech.append(piece.evidence[(piece.times > ANSWER_S[0]) & (piece.times < ANSWER_S[1])])
    return np.vstack(speech), np.vstack(silence)


def fit(takes: list[Take]) -> SpeechNetwork:
    speech, silence = examples(takes)
    evidence = np.vstack([speech, silence])
    mean = silence.mean(axis=0)
    spread = silence.std(axis=0)
    classifier = MLPClassifier((UNITS,), alpha=0.3, max_iter=30, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # it is stopped early on purpose
        classifier.fit((evidence - mean) / spread, np.arange(len(evidence)) < len(speech))
    unit_weights = classifier.coefs_[0] / spread[:, None]
    unit_bias = classifier.intercepts_[0] - mean @ unit_weights
    return SpeechNetwork(
        unit_weights, unit_bias, classifier.coefs_[1][:, 0], classifier.intercepts_[1][0] + ADDED_LOG_ODDS
    )


def marks_out_of_fold(takes: list[Take]) -> Iterator[tuple[Take, np.ndarray]]:
    """Each take, with the frames that a live run would mark if it had been trained without that person."""
    subjects = sorted({(take.data_set, take.subject) for take in takes})
    for fold in range(FOLDS):
        unseen = set(subjects[fold::FOLDS])
        network = fit([take for take in takes if (take.data_set, take.subject) not in unseen])
        for take in takes:
            if (take.data_set, take.subject) in unseen:
                yield take, network.log_odds(take.evidence) > 0


def voice_onset_s(path: Path) -> float:
    """When a GRID clip first grows loud."""
    with closing(SoundTrack(path, offset_s=0, start_s=0)) as sound:
        loudness = sound.samples(0, 3 * RATE_HZ)[0].reshape(-1, RATE_HZ // 100).std(axis=1)
    return float(np.argmax(loudness > LOUD_SHARE * loudness.max())) / 100


def report(takes: list[Take], data: Path) -> None:
    live = defaultdict(list)
    in_file = defaultdict(list)
    delays_s = []
    for take, marks in marks_out_of_fold(takes):
        group = f"{take.data_set}, on a poor webcam" if take.is_poor else take.data_set
        live[group] += marks.tolist()
        in_file[group] += marks[np.searchsorted(take.times, take.times + LEAD_S, side="right") - 1].tolist()
        if take.subject.startswith("grid") and not take.is_poor:
            since_voice_s = take.times - voice_onset_s(next((data / "talk").glob(f"{take.subject}.*")))
            delays_s.append(since_voice_s[marks & (since_voice_s >= 0)].min(initial=np.inf))
    for group in sorted(live):
        print(f"{group}: {np.mean(in_file[group]):.1%} of frames marked in a file, {np.mean(live[group]):.1%} live")
    within = f"{np.mean(np.array(delays_s) <= 0.5):.0%} of {len(delays_s)} within half a second"
    print(f"Live, it answers a median of {np.median(delays_s):.2f} s after the voice begins; {within}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    takes = gather(arguments.data, arguments.work / "speech.pickle")
    report(takes, arguments.data)
    np.savez(SPEECH_WEIGHTS, **fit(takes)._asdict())


if __name__ == "__main__":
    main()
