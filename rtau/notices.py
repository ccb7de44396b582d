"""What a run has to tell its user, short of an error."""

import logging

log = logging.getLogger(__name__)

MAX_KEPT = 100  # a live run may last for days


class Notices(list[str]):
    """One-line warnings, in the order in which they arose."""

    def __init__(self, quiet: bool = False) -> None:
        """`quiet` ones are not logged."""
        self._quiet = quiet

    def add(self, notice: str) -> None:
        """Keep it and log it, unless it was given before."""
        if notice not in self:
            if not self._quiet:
                log.warning("%s", notice)
            if len(self) < MAX_KEPT:
                self.append(notice)
