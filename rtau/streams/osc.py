"""Results as Open Sound Control."""

from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote

from rtau.channels import ALWAYS_STREAMED, included, rounded
from rtau.results import TIME_DIGITS, Face, Result, Run
from rtau.streams.osc_sender import OscSender

FLAT_ADDRESS = "/wek/inputs"


class OscOutput:
    """Sends each result to `address` ("HOST:PORT", or a port on this machine).

    With `flat`, a frame is one list of floats for Wekinator in place of named addresses. `dropped` counts the frames
    that the system could not send or knows that nobody received.
    """

    def __init__(self, address: str | int, *, flat: bool = False) -> None:
        self._sender, self._flat = OscSender(address, "--osc"), flat
        self.dropped = 0

    def open(self, run: Run) -> None:
        self._names = run.names
        self._channels = [(each, each.keys_for(run.names)) for each in included((*run.include, *ALWAYS_STREAMED))]
        self._slots: list[Face | None] = [None] * run.max_faces
        self._sender.open()
        self.dropped = 0

    def write(self, result: Result) -> None:
        self._seat(result.faces)
        datagrams = self._flat_list() if self._flat else self._sender.bundles(self._named(result))
        self.dropped += self._sender.send(datagrams)

    def close(self, finished: bool) -> None:
        self._sender.close()

    def _seat(self, faces: tuple[Face, ...]) -> None:
        """Keep each face in its slot and give a new one the first free slot, so that a patch's addresses last."""
        waiting = {face.id: face for face in faces}
        kept = [face and waiting.pop(face.id, None) for face in self._slots]
        newcomers = iter(waiting.values())
        self._slots = [face or next(newcomers, None) for face in kept]

    def _flat_list(self) -> Iterator[bytes]:
        if any(self._slots):
            levels = [_number(face.aus[name]) if face else 0.0 for face in self._slots for name in self._names]
            yield self._sender.message(FLAT_ADDRESS, "f" * len(levels), *levels)

    def _named(self, result: Result) -> Iterator[bytes]:
        yield self._sender.message(
            "/rtau/frame", "ifi", result.frame, _number(result.time, TIME_DIGITS), len(result.faces)
        )
        for slot, face in enumerate(self._slots):
            root = f"/rtau/face/{slot}"
            yield self._sender.message(f"{root}/success", "i", int(face is not None))
            if face:
                yield from self._face(root, face)
        for event in result.events:
            time, level = _number(event.time, TIME_DIGITS), _number(event.intensity)
            yield self._sender.message(
                "/rtau/event", "issff", event.face_id, _escaped(event.name), event.kind, time, level
            )

    def _face(self, root: str, face: Face) -> Iterator[bytes]:
        yield self._sender.message(f"{root}/id", "i", face.id)
        yield self._sender.message(f"{root}/confidence", "f", _number(face.quality))
        yield self._sender.message(f"{root}/blinks", "i", face.blinks)
        for channel, keys in self._channels:
            address, cells = f"{root}/{channel.address or channel.name}", channel.cells(face, keys)
            if channel.form in ("named", "set"):
                tag = "i" if channel.form == "set" else "f"
                for key, cell in zip(keys, cells, strict=True):
                    yield self._sender.message(f"{address}/{_escaped(key)}", tag, cell or 0)
            elif channel.of(face) is not None:
                yield self._sender.message(address, "f" * len(cells), *[cell or 0.0 for cell in cells])


def _number(value: float, digits: int = 3) -> float:
    """OSC 1.0 has no empty value, and a NaN would stay in a synthesiser's filters."""
    return rounded(value, digits) or 0.0


@lru_cache(maxsize=1024)
def _escaped(name: str) -> str:
    """Percent-encode what OSC reserves (space # * , / ? [ ] { }) or cannot carry (anything but ASCII)."""
    return quote(name, safe="")
