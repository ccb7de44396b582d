"""What the streams share: reading an address, explaining a refused port, and the age of a result."""

import errno
import re
import time

from rtau.errors import OutputError, SettingError
from rtau.results import Result

LOOPBACK = "127.0.0.1"
# A thread that sends must wait up to 5 ms for the GIL while the caller computes. Pausing for it, at most this long,
# lets a message leave at once. The pause does not depend on the listener.
HANDOVER_SECONDS = 0.002

_ADDRESS = re.compile(r"(?:(?:\[(?P<ipv6>[0-9a-fA-F:.]+)\]|(?P<host>[\w.*-]*)):)?(?P<port>[0-9]{1,5})")


def host_and_port(address: str | int, flag: str, scheme: str) -> tuple[str, int]:
    """Read "PORT", "HOST:PORT" or "[IPV6]:PORT", with or without "`scheme`://". No host means loopback."""
    found = _ADDRESS.fullmatch(str(address).strip().removeprefix(f"{scheme}://").removesuffix("/"))
    if not found or not 0 < int(found["port"]) < 2**16:
        raise SettingError(
            f"{flag} got {address!r}; give PORT or HOST:PORT with a port of 1-65535, as in {LOOPBACK}:9000"
        )
    host = found["ipv6"] or found["host"] or LOOPBACK
    return {"localhost": LOOPBACK, "*": "0.0.0.0"}.get(host.lower(), host), int(found["port"])


def cannot_listen(flag: str, host: str, port: int, number: int | None, reason: str | None) -> OutputError:
    if number == errno.EADDRINUSE:
        return OutputError(f"{flag}: port {port} is in use; stop the program that has it, or choose another port")
    return OutputError(
        f"{flag}: cannot listen on {host} port {port} ({reason}); give an address of this machine and a port above 1023"
    )


def age(result: Result) -> float:
    """Seconds since the result's frame reached rtau, or 0 if that is not known."""
    return time.perf_counter() - result.arrived if result.arrived else 0.0
