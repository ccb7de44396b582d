"""The notice that frames come too slowly for blinks to be counted."""

from statistics import median

from rtau.notices import Notice, NoticeLog

MIN_FPS = 12  # below this, blinks fall between frames; see "Blinks" in benchmarks/README.md

# A rate is judged over at least this much, so that a stall or a gap is not taken for one.
_MIN_STRETCH_S = 2.0
_MIN_STRETCH_STEPS = 5


def low_rate_notice(step_s: float) -> Notice | None:
    """The notice for frames that are usually this far apart, or None if that is close enough."""
    fps = 1 / step_s
    if round(fps) >= MIN_FPS:
        return None
    text = f"only {fps:.2g} frames a second were read, so some blinks are missed"
    return Notice("low-frame-rate", text, f"counting them needs {MIN_FPS} or more")


class FrameRateCheck:
    """Watches the times of one video's frames, and gives the notice once if a stretch of them is too slow."""

    def __init__(self, notices: NoticeLog) -> None:
        self._notices = notices
        self._has_told = False
        self._last_time: float | None = None
        self._steps_s: list[float] = []  # of the stretch so far
        self._stretch_s = 0.0

    def update(self, time: float, counts: bool) -> None:
        """Take a frame's time in seconds, on a clock that always advances, and whether the step to it `counts`."""
        last_time = self._last_time
        self._last_time = time
        if last_time is None or not counts or self._has_told:
            return
        self._steps_s.append(time - last_time)
        self._stretch_s += time - last_time
        if self._stretch_s >= _MIN_STRETCH_S and len(self._steps_s) >= _MIN_STRETCH_STEPS:
            self._judge_stretch()

    def _judge_stretch(self) -> None:
        notice = low_rate_notice(median(self._steps_s))
        self._steps_s = []
        self._stretch_s = 0.0
        if notice is not None:
            self._notices.add(notice)
            self._has_told = True
