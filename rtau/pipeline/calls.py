"""The two calls that do a whole job in one line."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from rtau.adaptation.neutral import resolve_neutral
from rtau.errors import SettingError
from rtau.estimator.settings import Settings
from rtau.files import PathLike
from rtau.files.atomic import refuse_overwrite
from rtau.pipeline.session import Session, with_look_ahead
from rtau.results import Output, Result
from rtau.tables.memory import MemoryOutput

if TYPE_CHECKING:
    import pandas as pd


def stream(
    source: PathLike | int = 0,
    *,
    outputs: Iterable[Output] = (),
    size: tuple[int, int] | None = None,
    fps: float | None = None,
    **settings: Any,
) -> Iterator[Result]:
    """A result for each frame of a file, or for the newest frame of a camera or a stream.

    `source`, `size` and `fps` are as for `frames`, and `settings` as for `Estimator`. Each result also goes to
    `outputs`. Leaving the loop closes everything.
    """
    outputs = list(outputs)
    yield from Session(source, checked_settings(settings, outputs), outputs, size=size, fps=fps)


def process(
    source: PathLike, *, outputs: Iterable[Output] = (), fps: float | None = None, **settings: Any
) -> "pd.DataFrame":
    """The result table of a video, an image or a folder of images. The smoother sees both past and future.

    The arguments are as for `stream`. `sides=True` is short for `include="sides"`.
    """
    table, outputs = MemoryOutput(), list(outputs)
    with Session(source, with_look_ahead(checked_settings(settings, outputs)), [table, *outputs], fps=fps) as session:
        if session.source.live:
            raise SettingError(f"{session.source.name} is live and has no end; read it with rtau.stream")
        for _ in session:
            pass
    return table.dataframe()


def checked_settings(given: dict[str, Any], outputs: list[Output]) -> Settings:
    refuse_overwrite([getattr(output, "path", None) for output in outputs], given.values())
    return resolve_neutral(Settings.of(**given))
