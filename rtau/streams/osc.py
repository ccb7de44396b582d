"""Results as Open Sound Control."""

from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote

from rtau.channels import Channel, rounded
from rtau.results import TIME_DIGITS, Event, Face, Result, Run
from rtau.streams.message import streamed_channels
from rtau.streams.osc_sender import OscSender
from rtau.streams.slots import Slots, assign_slots

FLAT_ADDRESS = "/wek/inputs"


class OscOutput:
    """Sends each result as OSC 1.0 bundles over UDP. It needs the extra `osc`.

    A face keeps its slot N in `/rtau/face/N/...`, and a new face takes the first free one.

    Args:
        address: "HOST:PORT", or a port on this machine.
        flat: send one list of intensities for each frame, as Wekinator takes it, in place of named addresses.

    Attributes:
        dropped: the frames that the system could not send, or knows that nobody received.

    Raises:
        SettingError: the address is malformed.

    Examples:
        >>> with rtau.Runner(0, outputs=[rtau.OscOutput("127.0.0.1:9000")]) as runner:
        ...     runner.wait(60)
    """

    def __init__(self, address: str | int, *, flat: bool = False) -> None:
        self._sender = OscSender(address, "--osc")
        self._is_flat = flat
        self.dropped = 0

    def open(self, run: Run) -> None:
        """As `Output.open`: open the socket.

        Raises:
            OutputError: the host cannot be reached.
            SetupError: python-osc is not installed.
        """
        self._names = run.names
        self._channels = [(channel, channel.keys_for(run.names)) for channel in streamed_channels(run.include)]
        self._slots: Slots = [None] * run.max_faces
        self._sender.open()
        self.dropped = 0

    def write(self, result: Result) -> None:
        """Send one result. It never waits for a listener."""
        self._slots = assign_slots(self._slots, result.faces)
        datagrams = self._flat_datagrams() if self._is_flat else self._sender.bundles(self._messages(result))
        if not self._sender.send(datagrams):
            self.dropped += 1

    def close(self, finished: bool) -> None:
        """As `Output.close`: close the socket."""
        self._sender.close()

    def _flat_datagrams(self) -> Iterator[bytes]:
        if all(face is None for face in self._slots):
            return
        intensities = []
        for face in self._slots:
            if face is None:
                intensities += [0.0] * len(self._names)
            else:
                intensities += [_osc_float(face.aus[name]) for name in self._names]
        yield self._sender.message(FLAT_ADDRESS, "f" * len(intensities), *intensities)

    def _messages(self, result: Result) -> Iterator[bytes]:
        timestamp = _osc_float(result.time, TIME_DIGITS)
        yield self._sender.message("/rtau/frame", "ifi", result.frame, timestamp, len(result.faces))
        for slot, face in enumerate(self._slots):
            root = f"/rtau/face/{slot}"
            yield self._sender.message(f"{root}/success", "i", int(face is not None))
            if face is not None:
                yield from self._face_messages(root, face)
        for event in result.events:
            yield self._event_message(event)

    def _face_messages(self, root: str, face: Face) -> Iterator[bytes]:
        yield self._sender.message(f"{root}/id", "i", face.id)
        if face.person:
            yield self._sender.message(f"{root}/person", "s", _escaped(face.person))
        yield self._sender.message(f"{root}/confidence", "f", _osc_float(face.quality))
        for channel, keys in self._channels:
            yield from self._channel_messages(root, face, channel, keys)

    def _channel_messages(self, root: str, face: Face, channel: Channel, keys: tuple[str, ...]) -> Iterator[bytes]:
        """Named values have an address each. The others share one, which is left out while they are not known."""
        address = f"{root}/{channel.address or channel.name}"
        values = [cell or 0 for cell in channel.cells(face, keys)]
        tag = "i" if channel.is_whole else "f"
        if channel.form in ("named", "set"):
            for key, value in zip(keys, values, strict=True):
                yield self._sender.message(f"{address}/{_escaped(key)}", tag, value)
        elif channel.of(face) is not None:
            yield self._sender.message(address, tag * len(values), *values)

    def _event_message(self, event: Event) -> bytes:
        name = _escaped(event.name)
        timestamp = _osc_float(event.time, TIME_DIGITS)
        intensity = _osc_float(event.intensity)
        return self._sender.message("/rtau/event", "issff", event.face_id, name, event.kind, timestamp, intensity)


def _osc_float(value: float, digits: int = 3) -> float:
    """0 for an unknown value: OSC 1.0 has no empty one, and a NaN would stay in a synthesiser's filters."""
    return rounded(value, digits) or 0.0


@lru_cache(maxsize=1024)
def _escaped(name: str) -> str:
    """Percent-encode what OSC reserves (space # * , / ? [ ] { }) or cannot carry (anything but ASCII)."""
    return quote(name, safe="")
