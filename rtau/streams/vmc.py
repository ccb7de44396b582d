"""The VMC protocol, by which avatar programs take a face: OSC over UDP, on Unity's axes."""

import math
from collections import deque
from collections.abc import Iterator, Mapping

import numpy as np
from scipy.spatial.transform import Rotation

from rtau.parts import parts_of
from rtau.results import SHAPES, Face, Floats, Result, Run
from rtau.streams.osc_sender import OscSender

EASE_S = 0.15  # the time constant with which the avatar leaves a face, and takes one up
REST_FRAMES = 30  # the head's rest is its mean over this many frames at the end of a calibration
EYE_TURN = math.radians(12)  # of an eye's bone at the end of its travel; an avatar's eyes turn less than real ones
# Metres from the parent bone in a usual avatar. Some receivers apply them, so zeros would sink the head into the neck.
BONES = {"Head": (0.0, 0.08, 0.01), "LeftEye": (-0.02, 0.06, 0.02), "RightEye": (0.02, 0.06, 0.02)}


class VmcOutput:
    """Drives an avatar at `address` ("HOST:PORT", or a port on this machine) with one face's shapes, head and eyes.

    `dropped` counts the frames that could not be sent, or that met a closed port.
    """

    needs = ("shapes",)

    def __init__(self, address: str | int = 39539) -> None:
        self._sender = OscSender(address, "--vmc")
        self.dropped = 0

    def open(self, run: Run) -> None:
        self._avatar = Avatar(mirrored=bool(run.settings.get("mirrored")))
        self._sender.open()
        self.dropped = 0

    def write(self, result: Result) -> None:
        shapes, head = self._avatar.follow(result)
        self.dropped += self._sender.send(self._sender.bundles(self._messages(result.time, shapes, head)))

    def close(self, finished: bool) -> None:
        self._sender.close()

    def _messages(self, time: float, shapes: Mapping[str, float], head: Floats) -> Iterator[bytes]:
        message = self._sender.message
        yield message("/VMC/Ext/OK", "i", 1)
        yield message("/VMC/Ext/T", "f", time)
        turns = Rotation.from_rotvec([head, _eye(shapes, "Left"), _eye(shapes, "Right")]).as_quat().tolist()
        for (bone, place), turn in zip(BONES.items(), turns, strict=True):
            yield message("/VMC/Ext/Bone/Pos", "sfffffff", bone, *place, *turn)
        for name, weight in (*shapes.items(), *_presets(shapes).items()):
            yield message("/VMC/Ext/Blend/Val", "sf", name[0].upper() + name[1:], round(weight, 3))
        yield message("/VMC/Ext/Blend/Apply", "")


class Avatar:
    """Stays with one face, and rests whatever cannot be seen of it. A change of either is eased, and nothing else."""

    def __init__(self, mirrored: bool) -> None:
        self._handedness = np.array([1, -1, -1] if mirrored else [1, 1, 1])
        self._poses: deque[Floats] = deque(maxlen=REST_FRAMES)
        self._from_rest = Rotation.identity()
        self._id: int | None = None
        self._hidden: frozenset[str] = frozenset()
        self._shown = self._lag = np.zeros(len(SHAPES) + 3)
        self._time: float | None = None

    def follow(self, result: Result) -> tuple[dict[str, float], Floats]:
        """The shapes, and the head's rotation vector."""
        face = min(result.faces, key=lambda face: face.id != self._id, default=None)
        seen = (face.id, face.hidden) if face else (None, frozenset())
        calibrated = any(each.kind == "calibration" and each.face_id == seen[0] for each in result.changes)
        if seen[0] != self._id:
            self._poses.clear()
        target = self._target(face, calibrated) if face else np.zeros_like(self._shown)
        if self._time is not None:
            if calibrated or seen != (self._id, self._hidden):
                self._lag = self._shown - target
            self._lag = self._lag * math.exp(-max(result.time - self._time, 0) / EASE_S)
        (self._id, self._hidden), self._time, self._shown = seen, result.time, target + self._lag
        return dict(zip(SHAPES, self._shown[:-3].clip(0, 1).tolist(), strict=True)), self._shown[-3:]

    def _target(self, face: Face, calibrated: bool) -> Floats:
        # The avatar's axes are the opposites of the camera's, all three, so a rotation has the same numbers on both.
        self._poses.append(self._handedness * face.pose)
        if calibrated:
            self._from_rest = Rotation.from_euler("XYZ", self._poses).mean().inv()
        head = self._from_rest * Rotation.from_euler("XYZ", self._poses[-1])
        assert face.shapes, "the estimator must include the shapes"
        weights = [face.shapes[name] * parts_of(name).isdisjoint(face.hidden) for name in SHAPES]
        return np.concatenate([weights, head.as_rotvec()])


def _eye(shapes: Mapping[str, float], side: str) -> Floats:
    """The rotation vector of an eye in the head. About x it looks down, and about y to the avatar's right."""
    down, up, inwards, outwards = (shapes[f"eyeLook{way}{side}"] for way in ("Down", "Up", "In", "Out"))
    return EYE_TURN * np.array([down - up, inwards - outwards if side == "Left" else outwards - inwards, 0])


def _presets(shapes: Mapping[str, float]) -> dict[str, float]:
    """VRM 0's expressions, for an avatar without ARKit's shapes. The vowels sum to 1 at most."""

    def both(name: str) -> float:
        return (shapes[f"{name}Left"] + shapes[f"{name}Right"]) / 2

    jaw, smile, teeth = shapes["jawOpen"], both("mouthSmile"), both("mouthLowerDown")
    vowels = {
        "A": jaw,
        "I": teeth * (1 - jaw) / 2,
        "U": shapes["mouthPucker"],
        "E": min(jaw, both("mouthStretch")),
        "O": shapes["mouthFunnel"],
    }
    total, joy = max(sum(vowels.values()), 1), max(2 * smile - 1, 0)
    return {
        **{name: weight / total for name, weight in vowels.items()},
        "Joy": joy,
        "Fun": smile - joy,
        "Angry": both("browDown") * (1 - shapes["browInnerUp"]) * (1 - smile),
        "Sorrow": max(both("mouthFrown"), min(shapes["browInnerUp"], both("browDown"))),
        "Blink_L": shapes["eyeBlinkLeft"],
        "Blink_R": shapes["eyeBlinkRight"],
    }
