"""`rtau calibrate`: saving a person's resting face as a profile."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rtau.cli import options
from rtau.errors import SettingError
from rtau.results import Frame
from rtau.spans import Span

if TYPE_CHECKING:
    from rtau.adaptation.neutral import NeutralAuto, NeutralSpan
    from rtau.adaptation.video import Excerpt, ReaderSettings
    from rtau.model.profile import Profile
    from rtau.video.base import Source

# On a camera.
COUNTDOWN_S = 3
REST_S = 2


@click.command("calibrate")
@click.argument("source", default="0")
@click.option("-o", "--output", metavar="PROFILE", required=True, help="The profile to write, such as me.npz.")
@click.option(
    "--seconds", metavar="START-END", help="When the face rests, such as 0-2.5, or auto. By default all of a file."
)
@options.size
@options.fps
@options.video_track
@options.config(needless=None)
@options.roi
@options.mirrored
@options.overwrite
def command(
    source: str,
    output: str,
    seconds: str | None,
    size: tuple[int, int] | None,
    fps: float | None,
    video_track: int | None,
    roi: tuple[float, float, float, float] | None,
    mirrored: bool,
    overwrite: bool,
) -> None:
    """Save a person's resting face, for --neutral.

    SOURCE is a camera's number (0 by default), a stream's URL, a video, a photograph or a folder of photographs.
    """
    from rtau.adaptation.neutral import parse_seconds
    from rtau.adaptation.profiles import profile_of_frames
    from rtau.adaptation.video import Excerpt
    from rtau.assets import DEFAULT_MODEL
    from rtau.estimator.settings import Settings
    from rtau.files.atomic import refuse_overwrite
    from rtau.files.media import is_image, is_video
    from rtau.files.output_lock import OutputLock
    from rtau.notices import NoticeLog
    from rtau.video.names import is_pipe
    from rtau.video.sources import frames

    refuse_overwrite([output], [source, DEFAULT_MODEL])
    if is_image(Path(output)) or is_video(Path(output)):
        raise SettingError(f"a profile is not a picture or a video, so end the name {output} in .npz")
    neutral = parse_seconds(seconds)
    if seconds is not None and neutral is None:
        raise SettingError(f"--seconds is {seconds!r}; give a start and a later end, such as 0-2.5, or auto")
    reader = Settings.of(roi=roi, mirrored=mirrored).reader

    with (
        OutputLock(output, overwrite=overwrite) as lock,
        frames(source, size=size, fps=fps, video_track=video_track) as opened,
    ):
        if opened.live:
            profile = _profile_from_camera(opened, neutral, reader)
        elif neutral is None:
            profile = profile_of_frames(opened, opened.name, reader, NoticeLog())
        elif opened.stills:
            raise SettingError(f"{opened.name} is not a sequence, so it has no seconds; leave out --seconds")
        elif is_pipe(source):
            raise SettingError(f"{opened.name} is a pipe, but --seconds reads it twice; save it as a file first")
        else:
            profile = _profile_from_recording(
                Excerpt(source, opened.name, fps, video_track=video_track), neutral, reader
            )
        lock.write(profile.packed())
    click.echo(f"Wrote {output}. Use it with --neutral, in rtau live or rtau process.")


def _profile_from_camera(
    camera: "Source", neutral: "NeutralSpan | NeutralAuto | None", reader: "ReaderSettings"
) -> "Profile":
    from rtau.adaptation.neutral import NeutralAuto
    from rtau.adaptation.profiles import profile_of_frames
    from rtau.notices import NoticeLog

    if isinstance(neutral, NeutralAuto):
        raise SettingError(f"{camera.name} is live, so it has no calmest stretch yet; leave out --seconds")
    span = Span(COUNTDOWN_S, COUNTDOWN_S + REST_S) if neutral is None else neutral.span
    return profile_of_frames(_with_countdown(camera, span.start), camera.name, reader, NoticeLog(), span)


def _profile_from_recording(
    excerpt: "Excerpt", neutral: "NeutralSpan | NeutralAuto", reader: "ReaderSettings"
) -> "Profile":
    from rtau.adaptation.neutral import NeutralAuto
    from rtau.adaptation.profiles import measure_neutral
    from rtau.notices import NoticeLog

    measured = measure_neutral(neutral, reader, NoticeLog(), excerpt)
    if isinstance(measured.neutral, NeutralAuto):
        click.echo(f"The calmest stretch is {measured.neutral.chosen[0]} s.")
    return measured.profiles[0]


def _with_countdown(source: Iterable[Frame], start_s: float) -> Iterator[Frame]:
    """The same frames, while counting down to `start_s` by their own clock, so that the words match them."""
    click.echo("Look at the camera and relax your face: eyes open, lips together.", err=True)
    last_said_s = None
    for frame in source:
        left_s = max(math.ceil(start_s - frame.time), 0)
        if left_s != last_said_s:
            last_said_s = left_s
            if left_s:
                click.echo(f"{left_s}... ", nl=False, err=True)
            else:
                click.echo("Hold still.", err=True)
        yield frame
