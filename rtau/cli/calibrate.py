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
@click.option("--seconds", metavar="START-END", help="When the face rests, such as 0-2.5. By default all of a file.")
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
    from rtau.assets import DEFAULT_MODEL
    from rtau.claims import Claim
    from rtau.errors import SettingError
    from rtau.estimator.neutral import measure_rest, parse_span
    from rtau.estimator.settings import WHOLE, Settings, Span
    from rtau.files import refuse_overwrite
    from rtau.notices import Notices
    from rtau.video.names import is_image, is_video
    from rtau.video.sources import frames

    refuse_overwrite([output], [source, DEFAULT_MODEL])
    if is_image(Path(output)) or is_video(Path(output)):
        raise SettingError(f"a profile is not a picture or a video, so end the name {output} in .npz")
    span = parse_span(seconds)
    if seconds is not None and not span:
        raise SettingError(f"--seconds is {seconds!r}; give a start and a later end, such as 0-2.5")
    settings = Settings.of(roi=roi, mirrored=mirrored)
    with Claim(output, overwrite=overwrite) as claim, frames(source, size=size, fps=fps) as opened:
        if span and opened.stills:
            raise SettingError(f"{opened.name} is not a sequence, so it has no seconds; leave out --seconds")
        span = span or (Span(COUNTDOWN, COUNTDOWN + SITTING) if opened.live else WHOLE)
        sitting = _prompted(opened, span.start) if opened.live else opened
        profiles = measure_rest(sitting, opened.name, settings, Notices(), span)
        claim.write(profiles[min(profiles)].packed())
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
