"""What `rtau process` adds to a table's sidecar.

It is published with the table, so a table that a killed run finished, or that belongs to no folder, can still be
recognised as up to date.
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from rtau.notices import Notice

SIDECAR_KEY = "job"


@dataclass(frozen=True)
class JobRecord:
    """How one table came about.

    Attributes:
        key: a hash of all that decides the table, or "" if `rtau process` of this format did not make it.
        neutral: what the trial's own neutral turned out to be, such as "auto 3.2-4.2 s of talk.mp4".
        notices: what the run warned of.
    """

    key: str = ""
    neutral: str | None = None
    notices: tuple[Notice, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Any) -> "JobRecord":
        """A damaged record reads as an empty one, so its table is made again."""
        try:
            return cls(str(stored["key"]), stored["neutral"], notices_from_json(stored["notices"]))
        except (KeyError, TypeError):
            return cls()


def notices_from_json(stored: Iterable[Mapping[str, Any]]) -> tuple[Notice, ...]:
    """Raises `KeyError` or `TypeError` if they are not as `asdict` wrote them."""
    return tuple(Notice(str(notice["code"]), str(notice["text"]), str(notice["advice"])) for notice in stored)
