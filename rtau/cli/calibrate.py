"""`rtau calibrate`"""

from collections.abc import Iterable, Iterator
from math import ceil
from pathlib import Path

import click

from rtau.cli import options
from rtau.results import Frame

COUNTDOWN, SITTING = 3, 2  # seconds, on a camera


@click.command("calibrate")
@click.argument("source", default="0")
@click.option("-o", "--output", metavar="PROFILE", required=True, help="The profile to write, such as me.npz.")
@click.option(
    "--seconds", metavar="START-END", help="When the face rests, such as 0-2.5, or auto. By default all of a file."
)
@options.size
@options.fps
@options.roi
@options.mirrored
@options.overwrite
def command(
    source: str,
    output: str,
    seconds: str | None,
    size: tuple[int, int] | None,
    fps: float | None,
    roi: tuple[float, float, float, float] | None,
    mirrored: bool,
    overwrite: bool,
) -> None:
    """Save a person's resting face, for --neutral.

    SOURCE is a camera's number (0 by default), a stream's URL, a video, a photograph or a folder of photographs.
    """
    from rtau.adaptation.neutral import is_auto, measure_rest, read_baseline
    from rtau.assets import DEFAULT_MODEL
    from rtau.errors import SettingError
    from rtau.estimator.settings import AUTO, Settings
    from rtau.files.atomic import refuse_overwrite
    from rtau.files.output_lock import OutputLock
    from rtau.notices import NoticeLog
    from rtau.spans import Span, parse_span
    from rtau.video.names import is_image, is_video
    from rtau.video.sources import frames

    refuse_overwrite([output], [source, DEFAULT_MODEL])
    if is_image(Path(output)) or is_video(Path(output)):
        raise SettingError(f"a profile is not a picture or a video, so end the name {output} in .npz")
    when = AUTO if is_auto(seconds) else parse_span(seconds)
    if seconds is not None and not when:
        raise SettingError(f"--seconds is {seconds!r}; give a start and a later end, such as 0-2.5, or auto")
    settings = Settings.of(roi=roi, mirrored=mirrored)
    with OutputLock(output, overwrite=overwrite) as claim, frames(source, size=size, fps=fps) as opened:
        if when and opened.stills:
            raise SettingError(f"{opened.name} is not a sequence, so it has no seconds; leave out --seconds")
        if opened.live:
            if isinstance(when, str):
                raise SettingError(f"{opened.name} is live, so it has no calmest stretch yet; leave out --seconds")
            span = when or Span(COUNTDOWN, COUNTDOWN + SITTING)
            profiles = measure_rest(_prompted(opened, span.start), opened.name, settings, NoticeLog(), span)
        elif when:
            profiles, _, spans = read_baseline(source, when, settings, NoticeLog(), fps)
            if when == AUTO:
                click.echo(f"The calmest stretch is {spans[0]} s.")
        else:
            profiles = measure_rest(opened, opened.name, settings, NoticeLog())
        claim.write(profiles[0].packed())
    click.echo(f"Wrote {output}. Use it with --neutral, in rtau live or rtau process.")


def _prompted(source: Iterable[Frame], start: float) -> Iterator[Frame]:
    """Counts down by the source's own clock, so that the words match the frames."""
    click.echo("Look at the camera and relax your face: eyes open, lips together.", err=True)
    said = None
    for frame in source:
        if (left := max(ceil(start - frame.time), 0)) != said:
            click.echo(f"{left}... " if left else "Hold still.", nl=not left, err=True)
            said = left
        yield frame
