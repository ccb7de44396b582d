"""Options that several commands share. Their values are named as `Settings.of` names its arguments."""

import functools
import logging
import math
import re
from collections.abc import Callable, Collection
from typing import Any

import click
from click.core import ParameterSource

from rtau.channels import OPTIONS
from rtau.limits import MAX_FACES, MAX_FOV, MAX_POINTER_GAIN, MAX_SMOOTH_MS, MIN_FOV

log = logging.getLogger(__name__)

Command = Callable[..., None]


class Numbers(click.ParamType):
    """Finite numbers with `separator` between them, `count` of them if that is given."""

    name = "numbers"

    def __init__(self, example: str, separator: str = ",", kind: type = float, count: int | None = None) -> None:
        self._example = example
        self._separator = separator  # a regular expression
        self._kind = kind
        self._count = count

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> tuple[Any, ...]:
        try:
            numbers = tuple(map(self._kind, re.split(self._separator, value)))
        except ValueError:
            numbers = ()
        are_finite = len(numbers) > 0 and all(map(math.isfinite, numbers))
        has_right_count = self._count is None or len(numbers) == self._count
        if not (are_finite and has_right_count):
            self.fail(f"{value!r} should look like {self._example}", param, ctx)
        return numbers


def config(needless: Collection[str] | None = ()) -> Callable[[Command], Command]:
    """Add --config, whose file stands in for the options that the user leaves out.

    A setting that the command has no option for gets a warning, unless it is `needless` to it. None stands for all.
    """

    def decorate(command: Command) -> Command:
        @click.option("--config", metavar="FILE", help="A TOML file of settings. Other options override it.")
        @functools.wraps(command)
        def with_file(config: str | None, **flags: Any) -> None:
            if config is not None:
                flags |= _from_config(config, needless)
            command(**flags)

        return with_file

    return decorate


def _from_config(path: str, needless: Collection[str] | None) -> dict[str, Any]:
    from rtau.estimator.config import read_config

    context = click.get_current_context()
    flags = {}
    for name, value in read_config(path).items():
        source = context.get_parameter_source(name)
        command_lacks_it = source is None
        is_worth_a_warning = needless is not None and name not in needless
        if source is ParameterSource.DEFAULT:
            flags[name] = value
        elif command_lacks_it and is_worth_a_warning:
            log.warning("%s sets %s, which rtau %s does not use", path, name, context.info_name)
    return flags


model = click.option("--model", metavar="FILE", help="A trained or taught model. The default reads 17 AUs.")
neutral = click.option(
    "--neutral",
    metavar="REST",
    help="The resting face: a profile, a photograph, seconds such as 0-2.5, or auto (the calmest stretch).",
)
smooth = click.option(
    "--smooth",
    "smooth_ms",
    metavar="MS",
    type=click.FloatRange(0, MAX_SMOOTH_MS),
    default=50,
    show_default=True,
    help="The smoother's time constant; 0 turns it off.",
)
faces = click.option(
    "--faces",
    "max_faces",
    metavar="N",
    type=click.IntRange(1, MAX_FACES),
    default=1,
    help="Read N people at once, beginning with the largest faces.",
)
roi = click.option(
    "--roi", metavar="X,Y,W,H", type=Numbers("0,0,320,480", count=4), help="Read only faces inside this box of pixels."
)
people = click.option(
    "--person",
    "people",
    metavar="NAME=REGION",
    multiple=True,
    help="Read a named person in left, right, top, bottom or X,Y,W,H, as if that were cropped out. Repeat it for each.",
)
fov = click.option(
    "--fov",
    metavar="DEGREES",
    type=click.FloatRange(MIN_FOV, MAX_FOV),
    help="The camera's field of view across the picture. It sets distances, and puts angles on the camera's axes.",
)
pointer_gain = click.option(
    "--pointer-gain",
    metavar="GAIN",
    type=click.FloatRange(0, MAX_POINTER_GAIN, min_open=True),
    default=1,
    help="With --include pointer: how far a turn of the head moves it. With 1, an edge is 25 degrees away.",
)
mirrored = click.option("--mirrored", is_flag=True, help="The video is a mirror view, so left and right swap.")
refit = click.option("--refit", is_flag=True, help="Adapt the model to each person's face, without labels.")
trigger = click.option(
    "--trigger",
    "triggers",
    metavar="TEXT",
    multiple=True,
    help='Add an event of your own, such as "brows: AU02 > 2 for 300ms". It may be repeated.',
)
include = click.option(
    "--include", metavar="A,B", multiple=True, help=f"Add optional channels: {', '.join(OPTIONS)}, or all."
)
sides = click.option("--sides", is_flag=True, help="Short for --include sides: left and right of AUs 2, 12, 14 and 45.")
size = click.option(
    "--size",
    metavar="WxH",
    type=Numbers("1280x720", separator="[xX×]", kind=int, count=2),
    help="The frame size to ask of a camera.",
)
fps = click.option("--fps", type=float, help="The rate to ask of a camera, or at which images form one sequence.")
video_track = click.option(
    "--video-track", metavar="N", type=click.IntRange(min=1), help="Which of a file's video tracks to read, from 1."
)
features = click.option(
    "--features",
    type=click.Choice(["learnt", "plain"]),
    default="learnt",
    show_default=True,
    help="What to train on: the default model's learnt features, or plain shape and texture.",
)
unlabelled = click.option(
    "--unlabelled", metavar="VIDEO...", multiple=True, help="More videos, or folders of them, without labels."
)
# Click gives an option one value, so the rest of those after --unlabelled come here.
more_videos = click.argument("more_videos", metavar="[--unlabelled VIDEO...]", nargs=-1)
port = click.option(
    "--port", type=click.IntRange(0, 65535), default=8417, show_default=True, help="0 takes any free one."
)
host = click.option("--host", default="127.0.0.1", show_default=True, help="Any other address needs a token.")
root = click.option("--root", metavar="DIR", help="The folder that the label file's video paths start from.")
overwrite = click.option(
    "--overwrite", is_flag=True, help="Also replace recordings, edited files, and files not made from this input."
)


def all_unlabelled(first: tuple[str, ...], rest: tuple[str, ...]) -> tuple[str, ...]:
    """The videos after `--unlabelled`, from the values of `unlabelled` and `more_videos`."""
    if rest and not first:
        raise click.UsageError(f"got an extra argument, {rest[0]}; unlabelled videos go after --unlabelled")
    return first + rest
