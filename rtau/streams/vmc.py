"""The VMC protocol, by which avatar programs take a face: OSC over UDP."""

from collections.abc import Iterator
from typing import Literal

from scipy.spatial.transform import Rotation

from rtau.errors import SettingError
from rtau.results import Result, Run
from rtau.streams.avatar import Avatar, AvatarPose, eye_rotation, perfect_sync, vrm_presets
from rtau.streams.osc_sender import OscSender

# From the parent bone, in a usual avatar. The protocol has no rotation without a position, and many receivers apply it:
# zeros would sink the head into the neck, and even these move the eyes of any other avatar out of their sockets.
BONE_POSITIONS_M = {"Head": (0.0, 0.08, 0.01), "LeftEye": (-0.02, 0.06, 0.02), "RightEye": (0.02, 0.06, 0.02)}


class VmcOutput:
    """Drives an avatar with one face's blend shapes, by the VMC protocol. It needs the extra `osc`.

    The avatar keeps to one face until that is lost.

    Args:
        address: the avatar program's "HOST:PORT", or its port on this machine.
        shapes: "vrm" for the expressions that every VRM avatar has, or "arkit" for the 52 of "perfect sync". Only one
            set is sent, as an avatar with both would move twice as far.
        bones: also turn the head and the eyes, for a receiver that is set to ignore the positions of bones. A
            calibration makes the head's pose then straight ahead.

    Attributes:
        needs: the channel that it asks of the estimator, which the other outputs do not get.
        dropped: the frames that could not be sent, or that met a closed port.

    Raises:
        SettingError: the address is malformed, or `shapes` is unknown.

    Examples:
        >>> with rtau.Runner(0, outputs=[rtau.VmcOutput(39539)]) as runner:
        ...     runner.calibrate()
        ...     runner.wait(60)
    """

    needs = ("shapes",)

    def __init__(
        self, address: str | int = 39539, *, shapes: Literal["vrm", "arkit"] = "vrm", bones: bool = False
    ) -> None:
        if shapes not in ("vrm", "arkit"):
            raise SettingError(f"shapes is {shapes!r}, but it must be 'vrm' or 'arkit'")
        self._shape_set = shapes
        self._sends_bones = bones
        self._sender = OscSender(address, "--vmc")
        self.dropped = 0

    def open(self, run: Run) -> None:
        """As `Output.open`: open the socket.

        Raises:
            OutputError: the host cannot be reached.
            SetupError: python-osc is not installed.
        """
        self._avatar = Avatar(mirrored=bool(run.settings.get("mirrored")))
        self._sender.open()
        self.dropped = 0

    def write(self, result: Result) -> None:
        """Send the avatar's pose for one result. It never waits for a listener."""
        pose = self._avatar.update(result)
        datagrams = self._sender.bundles(self._messages(result.time, pose))
        if not self._sender.send(datagrams):
            self.dropped += 1

    def close(self, finished: bool) -> None:
        """As `Output.close`: close the socket."""
        self._sender.close()

    def _messages(self, time: float, pose: AvatarPose) -> Iterator[bytes]:
        yield self._sender.message("/VMC/Ext/OK", "i", 1)
        yield self._sender.message("/VMC/Ext/T", "f", time)
        if self._sends_bones:
            yield from self._bone_messages(pose)
        weights = vrm_presets(pose.shapes) if self._shape_set == "vrm" else perfect_sync(pose.shapes)
        for name, weight in weights.items():
            yield self._sender.message("/VMC/Ext/Blend/Val", "sf", name, round(weight, 3))
        yield self._sender.message("/VMC/Ext/Blend/Apply", "")

    def _bone_messages(self, pose: AvatarPose) -> Iterator[bytes]:
        rotations = [pose.head, eye_rotation(pose.shapes, "Left"), eye_rotation(pose.shapes, "Right")]
        quaternions = Rotation.from_rotvec(rotations).as_quat().tolist()
        for (bone, position), quaternion in zip(BONE_POSITIONS_M.items(), quaternions, strict=True):
            yield self._sender.message("/VMC/Ext/Bone/Pos", "sfffffff", bone, *position, *quaternion)
