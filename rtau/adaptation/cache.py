"""What the trials of one run share, so that a recording is pre-scanned once, and a person's neutral is read once."""

from functools import lru_cache

from rtau.adaptation.prescan import prescan
from rtau.adaptation.sample import sample_file, sample_span

_MAX_ENTRIES = 32  # of each kind


class NeutralCache:
    """The slow steps of `measure_neutral`, each of which remembers its latest answers. Threads may share one.

    It holds people's faces and what tells them apart, and does not notice a file that changes. So keep it for one
    run at most. The answers are shared, and must not be changed.
    """

    def __init__(self) -> None:
        self.prescan = lru_cache(_MAX_ENTRIES)(prescan)
        self.sample_span = lru_cache(_MAX_ENTRIES)(sample_span)
        self.sample_file = lru_cache(_MAX_ENTRIES)(sample_file)

    def clear(self) -> None:
        """Forget everyone."""
        self.prescan.cache_clear()
        self.sample_span.cache_clear()
        self.sample_file.cache_clear()
