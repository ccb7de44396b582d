"""What the streams share: reading an address, explaining a refused port, and the age of a result."""

import errno
import re
import socket
import time
from typing import NamedTuple

from rtau.errors import OutputError, SettingError
from rtau.results import Result

LOOPBACK = "127.0.0.1"
# A thread that sends must wait up to 5 ms for the GIL while the caller computes. Pausing for it, at most this long,
# lets a message leave at once. The pause does not depend on the listener.
HANDOVER_S = 0.002

_ADDRESS = re.compile(
    r"""
    (?: (?: \[ (?P<ipv6>[0-9a-fA-F:.]+) \] | (?P<host>[\w.*-]*) ) : )?
    (?P<port>[0-9]{1,5})
    """,
    re.VERBOSE,
)
_HOST_ALIASES = {"localhost": LOOPBACK, "*": "0.0.0.0"}
_MAX_PORT = 65535


class Address(NamedTuple):
    """Where a socket listens or sends."""

    host: str
    port: int

    @property
    def is_ipv6(self) -> bool:
        return ":" in self.host

    @property
    def family(self) -> socket.AddressFamily:
        return socket.AF_INET6 if self.is_ipv6 else socket.AF_INET


def parse_address(address: str | int, flag: str, scheme: str) -> Address:
    """Read "PORT", "HOST:PORT" or "[IPV6]:PORT", with or without "`scheme`://". No host means loopback.

    `flag` is the option that gave the address, for the `SettingError`.
    """
    text = str(address).strip().removeprefix(f"{scheme}://").removesuffix("/")
    match = _ADDRESS.fullmatch(text)
    if match is None or not 1 <= int(match["port"]) <= _MAX_PORT:
        raise SettingError(
            f"{flag} got {address!r}; give PORT or HOST:PORT with a port of 1-{_MAX_PORT}, as in {LOOPBACK}:9000"
        )
    host = match["ipv6"] or match["host"] or LOOPBACK
    return Address(_HOST_ALIASES.get(host.lower(), host), int(match["port"]))


def listen(host: str, port: int) -> socket.socket:
    """A TCP socket whose connections send each message at once. Raises `OSError` if the address is refused."""
    listener = socket.create_server((host, port), family=Address(host, port).family)
    # asyncio sets this only on sockets that it has made. Without it, a message may wait 40 ms for the last one's ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def cannot_listen(flag: str, host: str, port: int, error_number: int | None, reason: str | None) -> OutputError:
    """The error to raise when the system refuses the address that `flag` gave."""
    if error_number == errno.EADDRINUSE:
        return OutputError(f"{flag}: port {port} is in use; stop the program that has it, or choose another port")
    return OutputError(
        f"{flag}: cannot listen on {host} port {port} ({reason}); give an address of this machine and a port above 1023"
    )


def age_s(result: Result) -> float:
    """Seconds since the result's frame reached rtau, or 0 if that is not known."""
    if not result.arrived:
        return 0.0
    return time.perf_counter() - result.arrived
