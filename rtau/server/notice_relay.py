"""Passing a run's notices on to the page."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rtau.notices import Notice, NoticeLog
from rtau.server.protocol import Reply

# The codes whose advice names a setting that the page does not have.
_ADVICE_FOR_COMMANDS = frozenset({"larger-face", "others-in-view"})


class NoticeRelay:
    """Picks out the notices that the page has not had yet.

    It remembers only those that the run's `NoticeLog` still holds. So its memory is bounded as the log's is, and a
    notice that comes up again after the log was cleared is sent again.
    """

    def __init__(self) -> None:
        self._sent: set[Notice] = set()

    def new_lines(self, notices: Iterable[Notice]) -> list[str]:
        """A line for each of `notices`, all that the run holds, which was not among them the last time."""
        current = list(notices)
        lines = [line_for_page(notice) for notice in current if notice not in self._sent]
        self._sent = set(current)
        return lines


@contextmanager
def notices_for(reply: Reply) -> Iterator[NoticeLog]:
    """A log whose notices join the reply, also if the work then fails."""
    notices = NoticeLog(quiet=True)
    try:
        yield notices
    finally:
        for notice in notices:
            reply.add_note(line_for_page(notice), "warning")


def line_for_page(notice: Notice) -> str:
    """A notice as one line, without any advice that cannot be followed on the page."""
    return notice.text if notice.code in _ADVICE_FOR_COMMANDS else str(notice)
