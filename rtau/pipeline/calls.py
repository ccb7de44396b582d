"""`stream`: a live loop in one line."""

from collections.abc import Iterable, Iterator
from typing import Unpack

from rtau.estimator.keywords import takes_settings
from rtau.estimator.settings import Options, Settings
from rtau.files import PathLike
from rtau.files.atomic import refuse_overwrite
from rtau.model.frozen import Model
from rtau.pipeline.session import Session
from rtau.results import Output, Result


@takes_settings
def stream(
    source: PathLike | int = 0,
    *,
    outputs: Iterable[Output] = (),
    size: tuple[int, int] | None = None,
    fps: float | None = None,
    video_track: int | None = None,
    model: Model | PathLike | None = None,
    config: PathLike | None = None,
    **options: Unpack[Options],
) -> Iterator[Result]:
    """Read a camera, a stream or a file, and give each result as it is made.

    Nothing is opened until the loop begins, and leaving the loop closes everything.

    Args:
        source: a camera's number, a stream's URL, a video, an image or a folder of images.
        outputs: tables, streams or your own `Output` objects. Each gets a result before it is yielded.
        size: the (width, height) in pixels to ask of a camera.
        fps: the rate to ask of a camera, or the rate at which a folder's images form one sequence.
        video_track: which video track of a file or a stream to read, from 1.
        model: as for `Estimator`. So are `config`, a TOML file of settings, and all the arguments that follow.

    Yields:
        A result for each frame of a file. A camera or a stream gives its newest frame, so a slow loop misses some.

    Raises:
        InputError: the source or the neutral cannot be read, or a camera was unplugged.
        BaselineError: the neutral is covered, or is not at rest.
        ModelError: the file of the model or of the profile cannot be used.
        OutputError: an output cannot be written to.
        SettingError: an argument is out of range, or contradicts another.

    Examples:
        >>> for result in rtau.stream(0, smooth_ms=100):
        ...     for face in result.faces:
        ...         print(f"{result.time:.2f} s: AU12 is {face.aus['AU12']:.1f}")
    """
    outputs = list(outputs)
    protect_files(outputs, model, options)
    settings = Settings.of(model, **options).with_profile()
    yield from Session(source, settings, outputs, size=size, fps=fps, video_track=video_track)


def protect_files(outputs: list[Output], model: Model | PathLike | None, options: Options) -> None:
    """Stop if an output would replace the file of the model or of the neutral."""
    refuse_overwrite([getattr(output, "path", None) for output in outputs], [model, options.get("neutral")])
