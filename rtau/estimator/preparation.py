"""All that happens before an estimator's first frame: measuring the neutral, and setting up the refit."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from rtau.adaptation.cache import NeutralCache
from rtau.adaptation.profiles import MeasuredNeutral, measure_neutral
from rtau.adaptation.refit import Refit
from rtau.adaptation.spool import ObservationSpool
from rtau.adaptation.video import Excerpt
from rtau.estimator.settings import Settings
from rtau.notices import NoticeLog
from rtau.tracking.observer import ObservedFrame


@dataclass(frozen=True, eq=False)
class Preparation:
    """What one video is read with. `settings.neutral` is what the neutral came down to.

    Attributes:
        observed: every frame, if a refit has had to track them all already. Whoever takes it must close it.
    """

    settings: Settings
    neutral: MeasuredNeutral
    refit: Refit
    notices: NoticeLog
    observed: ObservationSpool | None = None


def prepare(
    settings: Settings,
    excerpt: Excerpt | None = None,
    *,
    notices: NoticeLog | None = None,
    neutral_cache: NeutralCache | None = None,
    wait_for_refit: bool = False,
    on_frame: Callable[[int], None] = lambda count: None,
) -> Preparation:
    """Get ready to read one video.

    Args:
        settings: the estimator's.
        excerpt: what will be read, if that is known. A recording is then read ahead for its neutral, and with
            `settings.whole_file` for its refit.
        notices: the log to go on with. By default a new one.
        neutral_cache: what earlier trials of the run have read.
        wait_for_refit: make the frames wait for each refit, so that the same recording always gives the same results.
        on_frame: told how many frames have been read ahead for the refit, after each.
    """
    if notices is None:
        notices = NoticeLog()
    neutral = measure_neutral(settings.neutral, settings.reader, notices, excerpt, neutral_cache)
    prepared = Preparation(replace(settings, neutral=neutral.neutral), neutral, Refit(), notices)
    if not settings.refit:
        return prepared

    # These bring SciPy, which is slow to import.
    from rtau.adaptation.live_refit import LiveRefit
    from rtau.adaptation.preview import observe_ahead, preview_refit

    if excerpt is None or excerpt.recording is None or not settings.whole_file:
        return replace(prepared, refit=LiveRefit(settings.model, wait_for_refit))
    spool = ObservationSpool()
    try:
        frames = observe_ahead(excerpt.recording, excerpt.span, settings.reader, neutral.people, spool)
        refit = preview_refit(settings.model, _counted(frames, on_frame))
    except BaseException:
        spool.close()
        raise
    return replace(prepared, refit=refit, observed=spool if spool.is_whole else None)


def _counted(frames: Iterable[ObservedFrame], on_frame: Callable[[int], None]) -> Iterator[ObservedFrame]:
    for count, frame in enumerate(frames, 1):
        on_frame(count)
        yield frame
