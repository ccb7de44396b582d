"""The types that all layers share: a frame in, a result out."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Floats = NDArray[np.floating]

AU_NAMES = {
    "AU01": "inner brow raiser",
    "AU02": "outer brow raiser",
    "AU04": "brow lowerer",
    "AU05": "upper lid raiser",
    "AU06": "cheek raiser",
    "AU07": "lid tightener",
    "AU09": "nose wrinkler",
    "AU10": "upper lip raiser",
    "AU12": "lip corner puller",
    "AU14": "dimpler",
    "AU15": "lip corner depressor",
    "AU17": "chin raiser",
    "AU20": "lip stretcher",
    "AU23": "lip tightener",
    "AU25": "lips part",
    "AU26": "jaw drop",
    "AU45": "eye closure",
}
AUS = tuple(AU_NAMES)
MOUTH_NAMES = {  # read only if they are included
    "AU16": "lower lip depressor",
    "AU18": "lip pucker",
    "AU19": "tongue show",
    "AU22": "lip funneler",
    "AU28": "lip suck",
}
MOUTH_AUS = tuple(MOUTH_NAMES)
SIDED_AUS = ("AU02", "AU12", "AU14", "AU45")
PARTS = ("brows", "eyes", "mouth")  # that can be hidden
_SIDED_SHAPES = """browDown browOuterUp cheekSquint eyeBlink eyeLookDown eyeLookIn eyeLookOut eyeLookUp eyeSquint
    eyeWide jaw mouth mouthDimple mouthFrown mouthLowerDown mouthPress mouthSmile mouthStretch mouthUpperUp noseSneer"""
_MIDDLE_SHAPES = """browInnerUp cheekPuff jawForward jawOpen mouthClose mouthFunnel mouthPucker mouthRollLower
    mouthRollUpper mouthShrugLower mouthShrugUpper tongueOut"""
SHAPES = tuple(  # ARKit's 52
    sorted([*_MIDDLE_SHAPES.split(), *[name + side for name in _SIDED_SHAPES.split() for side in ("Left", "Right")]])
)
# What a model tells the stages besides intensities: log odds, but for the gaze's direction, which runs from -1 to 1.
AUXILIARY_OUTPUTS = (*(f"hidden_{part}" for part in PARTS), "gaze_right", "gaze_down", "eye_contact")
MAX_INTENSITY = 5.0
TIME_DIGITS = 6  # of the seconds in tables and messages
ON_LEVEL = 1.0  # an output turns active on reaching this ...
OFF_LEVEL = 0.7  # ... and inactive below this
DOUBT_LEVEL = 0.5  # a face whose quality is below this is doubtful
BLINK = "AU45_blink"  # the name of a blink in an events file; not plain "blink", which a user may have taught
NO_FACE = -1  # the `face_id` of a marker

Cut = Literal["start", "end", "both"]
Doubt = Literal["covered", "turned", "tiny", "blurred", "dark"]
Progress = Callable[[str, int, int | None], None]  # told a stage of long work, the steps done, and their total


def silent(stage: str, done: int, total: int | None) -> None:
    """The `Progress` that shows nothing."""


def side_names(names: tuple[str, ...]) -> tuple[str, ...]:
    """The keys of `Face.sides` for a model with these outputs: "AU02_left", "AU02_right", ..."""
    return tuple(f"{name}_{side}" for name in SIDED_AUS if name in names for side in ("left", "right"))


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """One picture from a source."""

    image: Image  # (h, w, 3) BGR, upright, with square pixels
    time: float  # seconds from the source's first frame, by its own clock
    number: int  # counts the source's frames from 1; an independent image is frame 1
    source: str = ""  # for an independent image, its path relative to the folder that was given; else ""
    arrived: float = 0.0  # time.perf_counter() when the frame reached rtau
    dropped: int = 0  # frames of a live source that were skipped so far because the reader was busy


class Pose(NamedTuple):
    """Head rotation in radians about the camera's axes (x right, y down, z away), as R = Rx Ry Rz."""

    rx: float  # positive looks down
    ry: float  # positive turns towards the image's left
    rz: float  # positive tilts clockwise in the image


class Position(NamedTuple):
    """The middle of the face, in millimetres on the camera's axes."""

    x: float
    y: float
    z: float


class Gaze(NamedTuple):
    """Where the eyes look. The first two are on the camera's axes, as in OpenFace."""

    vectors: tuple[float, ...]  # x, y and z of the eye on the picture's left, then of the other; each has length 1
    angles: tuple[float, float]  # radians, towards the picture's right and down
    contact: float  # 0-1: how likely it is that they look into the camera
    from_camera: tuple[float, float]  # sines, right and down, of the angle from a look into the camera


class Points(NamedTuple):
    """The 68 landmarks of iBUG's scheme."""

    pixels: Floats  # (68, 2)
    mm: Floats  # (68, 3), on the camera's axes


class Box(NamedTuple):
    """A rectangle in pixels, from its top left corner."""

    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True, slots=True)
class Event:
    """A moment in one run of an output, a trigger, a nod, a shake or eye contact; or a marker.

    The apex is only known once the run is over, so it is reported together with the offset, and carries the time and
    the intensity of the peak. Any of them may be reported a little after its `time`.
    """

    name: str  # "AU12", a taught gesture, "nod", a trigger's name, ...
    kind: Literal["onset", "apex", "offset", "marker"]
    time: float  # seconds
    intensity: float
    face_id: int
    cut: bool = False  # this onset or offset is only where a clear view of the run began or ended
    follows: str = ""  # for a trigger: the column whose rise it waits for


@dataclass(frozen=True, slots=True)
class Episode:
    """One event as a whole: its onset, paired with its apex and its offset once it has ended.

    The event tracker reports each episode twice in `Result.episodes`: under way in the frame that tells of its onset,
    and finished in the frame that tells of its offset. Both have the same `onset`, so a reader keeps no state of its
    own: it shows the newest report.

    Attributes:
        onset: where it began.
        apex: where it peaked, or None while it is under way.
        offset: where it ended, or None while it is under way.
        subscription: the number of the `Runner.when` that alone should hear of it. None for everybody's episodes,
            whose moments are also in `Result.events`.
    """

    onset: Event
    apex: Event | None = None
    offset: Event | None = None
    subscription: int | None = None

    @classmethod
    def instant(cls, marker: Event) -> "Episode":
        """The finished episode, of no length, that a marker makes."""
        return cls(marker, marker, marker)

    @property
    def name(self) -> str:
        """`Event.name` of its moments."""
        return self.onset.name

    @property
    def face_id(self) -> int:
        """`Event.face_id` of its moments."""
        return self.onset.face_id

    @property
    def peak(self) -> float | None:
        """The value at the apex, or None while it is under way."""
        return None if self.apex is None else self.apex.intensity

    @property
    def cut(self) -> Cut | None:
        """Which of its ends so far were not seen, or None if it is whole."""
        if self.offset is not None and self.offset.cut:
            return "both" if self.onset.cut else "end"
        return "start" if self.onset.cut else None

    def cut_offset(self, time: float) -> Event:
        """The offset to give it if the run stops at `time`, in seconds, while it is under way."""
        return replace(self.onset, kind="offset", time=time, intensity=math.nan, cut=True)


@dataclass(frozen=True, slots=True, eq=False)
class Face:
    """What was read from one face in one frame."""

    id: int  # from 0; stays with a face for as long as it is tracked
    aus: Mapping[str, float]  # 0-5, in the order of the model's outputs, taught gestures included
    sides: Mapping[str, float]  # 0-5, keyed by `side_names`; the person's own left and right
    active: frozenset[str]  # the outputs whose `_c` column is 1
    quality: float  # 0-1, the table's `confidence`
    doubt: Doubt | None  # the main reason, when quality is below DOUBT_LEVEL
    pose: Pose
    box: Box
    landmarks: Floats = field(repr=False)  # (478, 3) pixels; z is on the scale of x
    codes: Floats = field(repr=False)  # φ of the model's first block
    events: tuple[Event, ...] = ()
    blinks: int = 0  # since this face was first seen
    hidden: frozenset[str] = frozenset()  # the `PARTS` that cannot be seen
    # These are None unless they are included.
    gaze: Gaze | None = None  # also None while the eyes are shut or hidden
    position: Position | None = None
    points: Points | None = field(default=None, repr=False)  # included as "landmarks"
    shapes: Mapping[str, float] | None = field(default=None, repr=False)  # 0-1, keyed by `SHAPES`


@dataclass(frozen=True, slots=True)
class Change:
    """From this frame on, a face is read differently."""

    kind: Literal["calibration", "refit"]
    frame: int
    time: float  # seconds
    face_id: int


@dataclass(frozen=True, slots=True, eq=False)
class Result:
    """What was read from one frame."""

    frame: int  # `Frame.number`
    time: float  # seconds
    faces: tuple[Face, ...]  # in order of id
    events: tuple[Event, ...] = ()  # those of `faces`, and the ends of runs whose face has gone
    source: str = ""  # `Frame.source`
    arrived: float = 0.0  # `Frame.arrived`
    dropped: int = 0  # `Frame.dropped`
    changes: tuple[Change, ...] = ()  # the calibrations and refits that take effect with this frame
    absent: tuple[int, ...] = ()  # the ids of those who are hidden or away, as far as `max_faces` has room for them
    episodes: tuple[Episode, ...] = field(default=(), repr=False)  # the events that began or ended here, each whole


@dataclass(frozen=True, slots=True)
class Run:
    """What an output needs to know before the first result."""

    names: tuple[str, ...]  # the keys of `Face.aus`
    model_hash: str
    source: str = ""  # the video, folder, camera or URL, without any password
    settings: Mapping[str, object] = field(default_factory=dict)  # JSON values
    max_faces: int = 1
    fps: float | None = None  # the source's nominal rate, if it has one
    stills: bool = False  # independent images, whose table has a `source` column
    include: tuple[str, ...] = ()  # the optional channels
    live: bool = False  # a camera, a stream, or a file that plays at its own pace
    offset: float = 0.0  # seconds from the start of the media, where a player counts from, to the first frame
    needed: tuple[str, ...] = ()  # those that faces also have, because some output `needs` them


class Output(Protocol):
    """Anything that takes results: a table, a network stream, or a user's own class.

    One with an attribute `needs` gets those optional channels in its faces, and the other outputs do not write them.
    """

    def open(self, run: Run) -> None:
        """Get ready. Called once, before the first result."""

    def write(self, result: Result) -> None:
        """Take one result. Called on the frame loop, so it must return quickly."""

    def close(self, finished: bool) -> None:
        """Let go of files and sockets. `finished` is false if the run stopped before its source ended."""
