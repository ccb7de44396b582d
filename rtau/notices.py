"""What a run has to tell its user, short of an error."""

import logging
import threading
from collections import Counter, OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass

log = logging.getLogger(__name__)

# A live run may last for days, so both are bounded.
MAX_KEPT_PER_CODE = 100
MAX_RECENT = 1000  # different notices after which one that has not come up again counts as new


@dataclass(frozen=True, slots=True)
class Notice:
    """One warning. Code decides by `code`, never by the words.

    Attributes:
        code: its kind, such as "person-changed". Sidecars store it, so a code is never renamed.
        text: what happened, in one line.
        advice: how to go on, if there is a way.
    """

    code: str
    text: str
    advice: str = ""

    def __str__(self) -> str:
        return f"{self.text}; {self.advice}" if self.advice else self.text


class NoticeLog:
    """The notices of one run, in the order in which they arose. Any thread may add to it or read it.

    Each is logged once, however often it comes up. The first `MAX_KEPT_PER_CODE` of each code are kept, and the rest
    are only counted.

    Args:
        quiet: keep the notices, but do not log them.
    """

    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet
        self._lock = threading.RLock()
        self._kept: dict[Notice, None] = {}  # an ordered set
        self._recent: OrderedDict[Notice, None] = OrderedDict()  # of those not kept, the longest unheard first
        self._counts: Counter[str] = Counter()

    def add(self, notice: Notice) -> None:
        """Keep it and log it, unless it was given before."""
        with self._lock:
            if notice in self._kept:
                return
            if notice in self._recent:
                self._recent.move_to_end(notice)
                return
            self._remember(notice)
        if not self._quiet:
            log.warning("%s", notice, extra={"notice": notice})

    def counts(self) -> dict[str, int]:
        """How many different notices there were of each code, kept or not."""
        with self._lock:
            return dict(self._counts)

    def lines(self) -> list[str]:
        """The kept notices, each as one line of text."""
        return [str(notice) for notice in self]

    def clear(self) -> None:
        """Forget them all, so that one which comes up again is told again."""
        with self._lock:
            self._kept.clear()
            self._recent.clear()
            self._counts.clear()

    def __iter__(self) -> Iterator[Notice]:
        with self._lock:
            return iter(list(self._kept))

    def _remember(self, notice: Notice) -> None:
        self._counts[notice.code] += 1
        if self._counts[notice.code] <= MAX_KEPT_PER_CODE:
            self._kept[notice] = None
            return
        self._recent[notice] = None
        if len(self._recent) > MAX_RECENT:
            self._recent.popitem(last=False)
