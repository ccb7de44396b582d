"""All that happens before an estimator's first frame: measuring the neutral, and setting up the refit."""

from dataclasses import dataclass, replace

from rtau.adaptation.cache import NeutralCache
from rtau.adaptation.profiles import MeasuredNeutral, measure_neutral
from rtau.adaptation.refit import Refit
from rtau.adaptation.video import Excerpt
from rtau.estimator.settings import Settings
from rtau.notices import NoticeLog


@dataclass(frozen=True, eq=False)
class Preparation:
    """What one video is read with. `settings.neutral` is what the neutral came down to."""

    settings: Settings
    neutral: MeasuredNeutral
    refit: Refit
    notices: NoticeLog


def prepare(
    settings: Settings,
    excerpt: Excerpt | None = None,
    *,
    notices: NoticeLog | None = None,
    neutral_cache: NeutralCache | None = None,
    wait_for_refit: bool = False,
) -> Preparation:
    """Get ready to read one video.

    Args:
        settings: the estimator's.
        excerpt: what will be read, if that is known. A recording is then read ahead for its neutral, and with
            `settings.whole_file` for its refit.
        notices: the log to go on with. By default a new one.
        neutral_cache: what earlier trials of the run have read.
        wait_for_refit: make the frames wait for each refit, so that the same recording always gives the same results.
    """
    if notices is None:
        notices = NoticeLog()
    neutral = measure_neutral(settings.neutral, settings.reader, notices, excerpt, neutral_cache)
    refit = _start_refit(settings, excerpt, neutral, wait_for_refit)
    return Preparation(replace(settings, neutral=neutral.neutral), neutral, refit, notices)


def _start_refit(settings: Settings, excerpt: Excerpt | None, neutral: MeasuredNeutral, wait: bool) -> Refit:
    if not settings.refit:
        return Refit()
    # These bring SciPy, which is slow to import.
    from rtau.adaptation.live_refit import LiveRefit
    from rtau.adaptation.preview import observe_ahead, preview_refit

    if excerpt is None or excerpt.recording is None or not settings.whole_file:
        return LiveRefit(settings.model, wait)
    frames = observe_ahead(excerpt.recording, excerpt.span, settings.reader, neutral.people)
    return preview_refit(settings.model, frames)
