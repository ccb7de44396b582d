"""One review under way: what the page is shown, and what becomes of its answers."""

import io
import math
import threading
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import cv2
import PIL.Image

from rtau.adaptation.scoring import score_face
from rtau.datasets.footage import Footage
from rtau.datasets.intensities import UNSCORABLE
from rtau.datasets.labels import CHECKING, read_labels
from rtau.errors import InputError
from rtau.estimator.intensities import ScoreLayout
from rtau.model.frozen import Model
from rtau.model.predictor import Predictor
from rtau.results import AU_NAMES, MAX_INTENSITY, MOUTH_NAMES, Image
from rtau.review.coding_file import BLIND, CORRECTED, RESTING, SKIPPED, ChosenFrame, CodingFile
from rtau.text import encodable
from rtau.tracking.single_frame import FrameInspector
from rtau.training.adapt import adapt_to_labels
from rtau.training.adaptation_text import adaptation_tables
from rtau.video.picking import frames_at, second_around
from rtau.video.sizes import size_of
from rtau.view.face_picture import face_picture

FACE_SIDE_PX = 640
CLIP_SIDE_PX = 320
CLIP_PICTURES = 15  # at most
CLIP_PAUSE_MS = 400
_KEPT_FRAMES = 8  # the one on the page, the next, and some to go back to


@dataclass(frozen=True)
class ShownFrame:
    """A chosen frame, ready for the page."""

    face: bytes  # JPEG
    clip: bytes  # animated WebP, of the second around it
    reading: dict[str, float]  # empty if no face is found


class ReviewSession:
    """Any thread may call its methods.

    Args:
        file: the label file, which lists the frames.
        names: the AUs to code.
        model: gives the readings, and is the one that is adapted.

    Attributes:
        adapted: the model that `adapt` last made, unless an answer has come since.
    """

    def __init__(self, file: CodingFile, names: Sequence[str], model: Model) -> None:
        self.file = file
        self.adapted: Model | None = None
        self._names = names
        self._model = model
        self._predictor = Predictor(model)
        self._layout = ScoreLayout(self._predictor, names)
        self._inspector = FrameInspector()
        self._file_lock = threading.Lock()
        self._picture_lock = threading.Lock()
        self._adapting_lock = threading.Lock()
        self._cached_frame = lru_cache(_KEPT_FRAMES)(self._read_frame)

    def state(self) -> dict[str, Any]:
        """The AUs, and every frame to code with its answer so far, as JSON values."""
        chosen = self.file.read()
        resting = {frame.subject: frame for frame in chosen if frame.purpose == RESTING}
        frames = []
        for frame in chosen:
            if frame.is_to_code:
                rest = resting.get(frame.subject)
                frames.append(
                    {
                        "key": frame.key,
                        "place": f"{encodable(str(frame.footage))}, frame {frame.frame}",
                        "subject": frame.subject,
                        "isChecking": frame.purpose == CHECKING,
                        "coded": frame.coded,
                        "levels": frame.levels,
                        "restKey": rest.key if rest else None,
                    }
                )
        descriptions = AU_NAMES | MOUTH_NAMES
        aus = [{"name": name, "description": descriptions[name]} for name in self._names]
        return {"file": encodable(self.file.path.name), "aus": aus, "frames": frames}

    def count_done(self) -> tuple[int, int]:
        """How many frames are coded or skipped, and how many there are."""
        done = [frame.is_done(self._names) for frame in self.file.read() if frame.is_to_code]
        return sum(done), len(done)

    def shown(self, key: str) -> ShownFrame:
        frame = self._frame(key)
        if not frame.footage.video.exists():
            advice = "put it back and reload the page, or skip the frame. Your answers are safe"
            raise InputError(f"{frame.footage.video} has moved, or its disk is unplugged; {advice}")
        with self._picture_lock:
            return self._cached_frame(frame.footage, frame.frame)

    def reading(self, key: str) -> dict[str, float]:
        """What rtau reads in a frame for adapting, in whole levels."""
        if self._frame(key).purpose == CHECKING:
            raise InputError("a checking frame is coded blind, so its reading is not shown")
        reading = self.shown(key).reading
        if not reading:
            raise InputError("rtau finds no face in this frame, so it has no reading")
        return {name: round(intensity) for name, intensity in reading.items()}

    def answer(self, key: str, coded: object, levels: object) -> None:
        """Save an answer, which is on the disk when this returns. An undo is an answer that holds the earlier one."""
        if not isinstance(levels, Mapping) or set(levels) != set(self._names):
            raise InputError("the page does not ask for the AUs that this review codes; reload it")
        if coded not in ("", BLIND, CORRECTED, SKIPPED) or not all(map(_is_level, levels.values())):
            raise InputError("the page sent something that is not an answer; reload it")
        with self._file_lock:
            self.file.save_answer(key, str(coded), levels)
            self.adapted = None

    def adapt(self) -> dict[str, Any]:
        """Adapt the model to the answers so far, and say what that did, as JSON values."""
        with self._adapting_lock:
            adapted = adapt_to_labels(self._model, read_labels(self.file.path, self.file.root))
            self.adapted = adapted
        record = adapted.card["adapted"][-1]
        return {
            "tables": [asdict(table) for table in adaptation_tables(record)],
            "hasChanged": any(output["changed"] for output in record["outputs"].values()),
            "hasChecking": "checking" in record,
        }

    def close(self) -> None:
        with self._picture_lock:
            self._inspector.close()

    def _frame(self, key: str) -> ChosenFrame:
        for frame in self.file.read():
            if frame.key == key:
                return frame
        raise InputError(f"{self.file.path} no longer lists this frame; reload the page")

    def _read_frame(self, footage: Footage, number: int) -> ShownFrame:
        around = second_around(footage.video, [number])
        step = math.ceil(len(around) / CLIP_PICTURES)
        wanted = [other for other in around if (other - number) % step == 0]
        frames = {frame.number: footage.cropped(frame) for frame in frames_at(footage.video, wanted)}
        if number not in frames:
            raise InputError(f"{footage.video} has no frame {number}; was it replaced? Put it back, or skip the frame")

        image = frames[number].image
        faces = self._inspector.faces(frames[number])
        box = faces[0].box if faces else None
        reading = {}
        if faces:
            reading = self._layout.aus(score_face(faces[0], self._predictor, size_of(image)).scores.tolist())
        _, jpeg = cv2.imencode(".jpg", face_picture(image, box, FACE_SIDE_PX), [cv2.IMWRITE_JPEG_QUALITY, 92])
        pictures = [face_picture(frame.image, box, CLIP_SIDE_PX) for frame in frames.values()]
        times = [frame.time for frame in frames.values()]
        return ShownFrame(jpeg.tobytes(), _animation(pictures, times), reading)


def _is_level(value: object) -> bool:
    return value is None or (isinstance(value, int | float) and (0 <= value <= MAX_INTENSITY or value == UNSCORABLE))


def _animation(pictures: list[Image], times: list[float]) -> bytes:
    """The pictures at their own pace, again and again, with a pause on the last."""
    durations_ms = [round(1000 * (later - earlier)) for earlier, later in pairwise(times)]
    first, *others = (PIL.Image.fromarray(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)) for picture in pictures)
    content = io.BytesIO()
    first.save(content, "WEBP", save_all=True, append_images=others, duration=[*durations_ms, CLIP_PAUSE_MS], method=0)
    return content.getvalue()
