"""`read`: the faces of one picture."""

import os
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from time import perf_counter
from typing import Unpack

from rtau.adaptation.neutral import NeutralAuto, NeutralSpan
from rtau.errors import SettingError
from rtau.estimator.estimator import Estimator
from rtau.estimator.keywords import takes_settings
from rtau.estimator.settings import Options, Settings
from rtau.files import PathLike
from rtau.limits import MAX_FACES
from rtau.model.frozen import Model
from rtau.results import Faces, Frame
from rtau.video.images import AnyImage, as_array

_KEPT_MODELS = 2


@takes_settings
def read(
    image: AnyImage,
    *,
    model: Model | PathLike | None = None,
    config: PathLike | None = None,
    **options: Unpack[Options],
) -> Faces:
    """Read the faces of one picture. No call depends on another, and only the first has to load anything.

    Args:
        image: a picture's file, a PIL image, or a uint8 array as for `Estimator.update`.
        model: as for `Estimator`. So are `config`, a TOML file of settings, and all the arguments that follow. But
            every face is read, up to 16, unless you give `max_faces`, and the settings that need time do nothing.
        color: the order of an array's channels: "bgr" as from OpenCV, or "rgb" as from most other libraries.

    Returns:
        The faces, the largest first. Use it as a list, or as a `Result`. It is empty if there is no face.

    Raises:
        InputError: the picture or the neutral cannot be read.
        ModelError: the file of the model or of the profile cannot be used.
        SettingError: an argument is unknown or out of range.
        TypeError: `image` is none of the three kinds.

    Examples:
        >>> for face in rtau.read("photo.jpg"):
        ...     print(face.aus["AU12"])
    """
    if not options.get("people"):
        options.setdefault("max_faces", MAX_FACES)
    settings = Settings.of(_kept_model(model), **options)
    if isinstance(settings.neutral, NeutralSpan | NeutralAuto):
        raise SettingError(f"neutral is {settings.neutral}, which needs a video; give a profile or a photograph")
    name = Path(image).name if isinstance(image, str | os.PathLike) else "image"
    frame = Frame(as_array(image, settings.color), time=0.0, number=1, source=name, arrived=perf_counter())
    with Estimator.of(replace(settings, lag_ms=0, refit=False)) as estimator:
        [result] = estimator.feed(frame)
    return Faces(result.frame, result.time, result.faces, source=name, arrived=result.arrived, absent=result.absent)


def _kept_model(model: Model | PathLike | None) -> Model | PathLike | None:
    """A model's file is loaded again only once it has changed, as loading takes longer than a picture."""
    if not isinstance(model, str | os.PathLike) or not Path(model).is_file():
        return model
    status = Path(model).stat()
    return _load_model(Path(model).resolve(), (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=_KEPT_MODELS)
def _load_model(path: Path, version: object) -> Model:
    return Model.load(path)
