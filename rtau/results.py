"""The types that all layers share: a frame in, a result out."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from rtau.notebook import html_table
from rtau.parts import GestureParts, Parts, doubted_parts, parts_of
from rtau.text import plural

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
SIDED_AUS = ("AU02", "AU12", "AU14", "AU45")  # those that are also read for each side
PARTS = ("brows", "eyes", "mouth")  # that can be hidden
_SIDED_SHAPES = (
    "browDown", "browOuterUp", "cheekSquint", "eyeBlink", "eyeLookDown", "eyeLookIn", "eyeLookOut", "eyeLookUp",
    "eyeSquint", "eyeWide", "jaw", "mouth", "mouthDimple", "mouthFrown", "mouthLowerDown", "mouthPress", "mouthSmile",
    "mouthStretch", "mouthUpperUp", "noseSneer",
)  # fmt: skip
_MIDDLE_SHAPES = (
    "browInnerUp", "cheekPuff", "jawForward", "jawOpen", "mouthClose", "mouthFunnel", "mouthPucker", "mouthRollLower",
    "mouthRollUpper", "mouthShrugLower", "mouthShrugUpper", "tongueOut",
)  # fmt: skip
_LEFT_SHAPES = [f"{name}Left" for name in _SIDED_SHAPES]
_RIGHT_SHAPES = [f"{name}Right" for name in _SIDED_SHAPES]
SHAPES = tuple(sorted([*_MIDDLE_SHAPES, *_LEFT_SHAPES, *_RIGHT_SHAPES]))  # ARKit's 52 blend shapes
# What a model gives besides intensities: log odds, but for the gaze's direction, which runs from -1 to 1.
AUXILIARY_OUTPUTS = (*(f"hidden_{part}" for part in PARTS), "gaze_right", "gaze_down", "eye_contact")

MAX_INTENSITY = 5.0
TIME_DIGITS = 6  # of the seconds in tables and messages
ON_LEVEL = 1.0  # an output turns active on reaching this ...
OFF_LEVEL = 0.7  # ... and inactive below this
DOUBT_LEVEL = 0.5  # a face whose quality is below this is doubtful
SPEAKING_LEVEL = 0.5  # above this, a face counts as speaking
BLINK = "AU45_blink"  # the name of a blink in an events file; not plain "blink", which a user may have taught
NO_FACE = -1  # the `face_id` of a marker

Cut = Literal["start", "end", "both"]  # the ends of an event that were not seen
Doubt = Literal["covered", "turned", "tiny", "blurred", "dark", "squeezed"]
Progress = Callable[[str, int, int | None], None]  # takes a stage of long work, the steps done, and their total


def silent(stage: str, done: int, total: int | None) -> None:
    """The `Progress` that shows nothing."""


def side_names(names: tuple[str, ...]) -> tuple[str, ...]:
    """The keys of `Face.sides` for a model with these outputs: "AU02_left", "AU02_right", ..."""
    keys = []
    for name in SIDED_AUS:
        if name in names:
            keys += [f"{name}_left", f"{name}_right"]
    return tuple(keys)


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """One picture from a source, as `rtau.frames` gives it.

    Attributes:
        image: (h, w, 3) BGR, upright, with square pixels.
        time: seconds from the source's first frame, by its own clock.
        number: counts the source's frames from 1. A separate image is frame 1.
        source: for a separate image, its path relative to the folder that was given; otherwise "".
        arrived: `time.perf_counter()` when the frame reached rtau.
        dropped: the frames of a live source that were skipped so far, because the reader was busy.

    Examples:
        >>> for frame in rtau.frames("talk.mp4"):
        ...     print(frame.number, frame.time, frame.image.shape)
    """

    image: Image
    time: float
    number: int
    source: str = ""
    arrived: float = 0.0
    dropped: int = 0


class Pose(NamedTuple):
    """The head's rotation in radians, as R = Rx Ry Rz (x right, y down, z away).

    It is measured from the line of sight, so a head that faces the camera reads 0 anywhere in the picture. With `fov`
    or OpenFace's columns it is on the camera's axes.

    Attributes:
        rx: pitch. Positive looks down.
        ry: yaw. Positive turns towards the image's left.
        rz: roll. Positive tilts clockwise in the image.
    """

    rx: float
    ry: float
    rz: float


class Position(NamedTuple):
    """The middle of the face, in millimetres on the camera's axes (x right, y down, z away)."""

    x: float
    y: float
    z: float


class Gaze(NamedTuple):
    """Where the eyes look. `vectors` and `angles` are on the same axes as `Pose`.

    Attributes:
        vectors: x, y and z of the eye on the picture's left, then of the other. Each direction has length 1.
        angles: radians, towards the picture's right and down.
        contact: how likely it is that they look into the camera, 0-1.
        from_camera: the sines, right and down, of the angle from a look into the camera.
    """

    vectors: tuple[float, ...]
    angles: tuple[float, float]
    contact: float
    from_camera: tuple[float, float]


class Pointer(NamedTuple):
    """Where the head points on a screen, from -1 to 1. It is 0 at the start, and after each calibration.

    Attributes:
        x: positive towards the person's own right.
        y: positive downwards.
    """

    x: float
    y: float


class Points(NamedTuple):
    """The 68 landmarks of iBUG's scheme.

    Attributes:
        pixels: (68, 2), in the image.
        mm: (68, 3) millimetres, on the camera's axes.
    """

    pixels: Floats
    mm: Floats


class Box(NamedTuple):
    """A rectangle in pixels, from its top left corner."""

    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True, slots=True)
class Event:
    """A moment in one run of an output, a trigger, a nod, a shake or eye contact; or a marker.

    The apex is known only once the run is over, so it is reported together with the offset. Any moment may be
    reported a little after its `time`.

    Attributes:
        name: an AU such as "AU12", a taught gesture, "nod", "shake", "eye_contact", "speaking", or the name of a
            trigger or a marker.
        kind: "onset", "apex", "offset" or "marker".
        time: seconds, on the clock of `Result.time`.
        intensity: the reading then: 0-5 for an output, degrees for a nod or a shake, and for a trigger the value of
            its first condition's column. NaN for a marker.
        face_id: `Face.id`, or -1 for a marker.
        cut: this onset or offset is only where a clear view began or ended.
        follows: for a trigger whose first condition is a column above a level, that column. Otherwise "".
        person: `Face.person`.

    Examples:
        >>> for result in rtau.stream("talk.mp4"):
        ...     for event in result.events:
        ...         print(event.name, event.kind, event.time)
    """

    name: str
    kind: Literal["onset", "apex", "offset", "marker"]
    time: float
    intensity: float
    face_id: int
    cut: bool = False
    follows: str = ""
    person: str = ""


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
        return replace(self.onset, kind="offset", time=max(time, self.onset.time), intensity=math.nan, cut=True)


@dataclass(frozen=True, slots=True, eq=False)
class Face:
    """What was read from one face in one frame.

    Attributes:
        id: from 0. It stays with one person for the run.
        aus: intensities by name, 0-5, in the order of the model's outputs. Taught gestures are among them.
        sides: intensities such as "AU02_left", 0-5, for the person's own left and right.
        active: the names in `aus` whose `_c` column is 1. One whose part of the face is hidden is never among them.
        quality: how well the face could be read where it is least clear, 0-1: the table's `confidence`.
        doubt: the main reason why `quality` is below 0.5: "covered", "turned", "tiny", "blurred", "dark" or
            "squeezed". Or None.
        pose: the head's rotation (rx, ry, rz), in radians.
        box: (x, y, width, height) in pixels.
        landmarks: MediaPipe's points, (478, 3) in pixels, with z on the scale of x.
        codes: the frame's codes φ on the basis of the model's first head group.
        events: this face's events in this frame.
        blinks: how many since the face was first seen.
        hidden: which of "brows", "eyes" and "mouth" cannot be seen.
        gaze: where the eyes look. None unless "gaze" is included, and also while the eyes are shut or hidden.
        position: where the head is, in millimetres. None unless "position" is included.
        points: the 68 landmarks of iBUG's scheme. None unless "landmarks" is included.
        shapes: ARKit's 52 blend shapes by name, 0-1. None unless "shapes" is included.
        gesture_parts: for each taught gesture, the parts of the face that it needs.
        person: the name of the region that it is in, if `people` are named. Otherwise "".
        speaking: how likely it is that they are talking, 0-1. None unless "speech" is included, and also while the
            mouth cannot be seen.
        pointer: where the head points. None unless "pointer" is included, and also while the head cannot be read.
        waiting: the triggers that cannot fire until the face has relaxed: their gesture was not seen to begin, or
            came within the cooldown.

    Examples:
        >>> for face in result.faces:
        ...     if face.is_trusted("AU12"):
        ...         print(face.id, face.aus["AU12"])
    """

    id: int
    aus: Mapping[str, float]
    sides: Mapping[str, float]
    active: frozenset[str]
    quality: float
    doubt: Doubt | None
    pose: Pose
    box: Box
    landmarks: Floats = field(repr=False)
    codes: Floats = field(repr=False)
    events: tuple[Event, ...] = ()
    blinks: int = 0
    hidden: frozenset[str] = frozenset()
    gaze: Gaze | None = None
    position: Position | None = None
    points: Points | None = field(default=None, repr=False)
    shapes: Mapping[str, float] | None = field(default=None, repr=False)
    gesture_parts: GestureParts = field(default_factory=dict, repr=False)
    person: str = ""
    speaking: float | None = None
    pointer: Pointer | None = None
    waiting: frozenset[str] = frozenset()

    @property
    def doubted(self) -> Parts:
        """Which of "brows", "eyes", "mouth" and "head" cannot be trusted, for being hidden or for another `doubt`."""
        return doubted_parts(self.doubt, self.hidden)

    def is_trusted(self, name: str) -> bool:
        """Whether the part of the face that one reading needs can be seen clearly. A fringe does not spoil a smile.

        Args:
            name: an output, such as "AU12" or a taught gesture, or another channel's column, such as "pose_Ry".

        Returns:
            True for every name if there is no `doubt`.
        """
        doubted = self.doubted
        return not doubted or doubted.isdisjoint(parts_of(name, self.gesture_parts))

    @property
    def title(self) -> str:
        """What to call it: its person's name, or else "face 0" and so on."""
        return self.person or f"face {self.id}"

    def _repr_html_(self) -> str:
        return _faces_as_html(self.title, [self])


@dataclass(frozen=True, slots=True)
class Change:
    """A calibration or a refit: from this frame on, one face is read differently.

    Attributes:
        kind: "calibration" or "refit".
        frame: `Result.frame` of the first result that it affects.
        time: that result's time, in seconds.
        face_id: `Face.id`.
    """

    kind: Literal["calibration", "refit"]
    frame: int
    time: float
    face_id: int


@dataclass(frozen=True, slots=True, eq=False)
class Result:
    """What was read from one frame.

    Attributes:
        frame: the frame's number, from 1. It is 0 in the empty results that come before a lag has passed.
        time: the frame's time, in seconds.
        faces: a `Face` for each, in order of id. Empty without a face.
        events: those of `faces`, the ends of events whose face has gone, and markers.
        source: for a separate image, its path relative to the folder that was given; otherwise "".
        arrived: `time.perf_counter()` when the frame reached rtau.
        dropped: the frames of a live source that were skipped so far.
        changes: the calibrations and refits that take effect with this frame.
        absent: the ids of those who are hidden or away, as far as `max_faces` has room for them.
        episodes: for the rest of rtau: each event that began or ended here, as a whole. Markers are not among them.

    Examples:
        >>> for result in rtau.stream("talk.mp4"):
        ...     print(result.frame, result.time, len(result.faces))
    """

    frame: int
    time: float
    faces: tuple[Face, ...]
    events: tuple[Event, ...] = ()
    source: str = ""
    arrived: float = 0.0
    dropped: int = 0
    changes: tuple[Change, ...] = ()
    absent: tuple[int, ...] = ()
    episodes: tuple[Episode, ...] = field(default=(), repr=False)

    def _repr_html_(self) -> str:
        place = self.source or f"Frame {self.frame}, at {self.time:.2f} s"
        moments = "".join(f"; {event.name} {event.kind}" for event in self.events)
        return _faces_as_html(f"{place}: {plural(len(self.faces), 'face')}{moments}", self.faces)


class Faces(Result):
    """What `rtau.read` gives: the `Result` of one picture, which also serves as the list of its faces.

    Examples:
        >>> faces = rtau.read("photo.jpg")
        >>> if faces:
        ...     print(len(faces), faces[0].aus["AU12"])
    """

    __slots__ = ()

    def __len__(self) -> int:
        return len(self.faces)

    def __iter__(self) -> Iterator[Face]:
        return iter(self.faces)

    def __getitem__(self, index: int) -> Face:
        return self.faces[index]


def _faces_as_html(caption: str, faces: Sequence[Face]) -> str:
    """A row for each output, and a column for each face."""
    if not faces:
        return html_table(caption, (), ())
    movements = AU_NAMES | MOUTH_NAMES
    rows = []
    for name in faces[0].aus:
        cells = [_intensity_text(face, name) for face in faces]
        rows.append([name, movements.get(name, ""), *cells])
    rows.append(["confidence", "", *(f"{face.quality:.2f}" for face in faces)])
    return html_table(caption, ["", "", *(face.title for face in faces)], rows)


def _intensity_text(face: Face, name: str) -> str:
    """An output's intensity, with the doubt if it cannot be trusted."""
    intensity = f"{face.aus[name]:.1f}"
    return intensity if face.is_trusted(name) else f"{intensity} ({face.doubt})"


@dataclass(frozen=True, slots=True)
class Run:
    """What an `Output` is told before the first result.

    Attributes:
        names: the keys of `Face.aus`, in order.
        model_hash: the SHA-256 of the model's file.
        source: the video, folder, camera or URL, without any password.
        settings: all else that decides the numbers, as JSON values.
        max_faces: the most faces that a result can have.
        fps: the source's nominal rate in frames a second, if it has one.
        stills: the source is separate images, whose table has a `source` column.
        include: the optional channels that were asked for.
        live: the source is a camera, a stream, or a file that plays at its own pace.
        offset: seconds from the start of the media, where a player counts from, to the first frame.
        needed: the optional channels that faces also have, because some output `needs` them.
        people: the names of the people, if they are named. `person_of` tells whose a face id is.

    Examples:
        >>> def open(self, run):
        ...     self.totals = dict.fromkeys(run.names, 0.0)
    """

    names: tuple[str, ...]
    model_hash: str
    source: str = ""
    settings: Mapping[str, object] = field(default_factory=dict)
    max_faces: int = 1
    fps: float | None = None
    stills: bool = False
    include: tuple[str, ...] = ()
    live: bool = False
    offset: float = 0.0
    needed: tuple[str, ...] = ()
    people: tuple[str, ...] = ()

    def person_of(self, face_id: int) -> str:
        """`Face.person` of any face id, even an absent one's.

        Args:
            face_id: `Face.id`, or -1 for a marker.

        Returns:
            The name, or "" if there is none.
        """
        return self.people[face_id % len(self.people)] if self.people and face_id != NO_FACE else ""


class Output(Protocol):
    """Anything that takes results: a table, a network stream, or your own class with these three methods.

    An attribute such as `needs = ("gaze",)` puts those optional channels in its faces, without adding them to what
    the other outputs write. An exception in any of the methods ends the run.

    Examples:
        >>> class Smiles:
        ...     def open(self, run):
        ...         self.frames = 0
        ...     def write(self, result):
        ...         self.frames += any("AU12" in face.active for face in result.faces)
        ...     def close(self, finished):
        ...         print(self.frames, "frames with a smile")
        >>> table = rtau.process("talk.mp4", outputs=[Smiles()])
    """

    def open(self, run: Run) -> None:
        """Get ready. It is called once, before the first result.

        Args:
            run: the source, the model's outputs and the settings.
        """

    def write(self, result: Result) -> None:
        """Take one result. It is called on the frame loop, so it must return quickly.

        Args:
            result: the next frame's, with or without faces.
        """

    def close(self, finished: bool) -> None:
        """Let go of files and sockets. It is called however the run ends.

        Args:
            finished: false if the run stopped before its source ended.
        """
