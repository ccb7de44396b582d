"""Facial action unit intensities from a webcam or a video, in real time on a CPU."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rtau.version import __version__

if TYPE_CHECKING:
    from rtau.errors import BaselineError, InputError, ModelError, OutputError, RtauError, SettingError, SetupError
    from rtau.estimator.estimator import Estimator
    from rtau.learn.estimators import KJRE, OSVR
    from rtau.model.frozen import Model
    from rtau.model.profile import Profile
    from rtau.pipeline.calls import stream
    from rtau.pipeline.process import process
    from rtau.pipeline.read import read
    from rtau.pipeline.runner import Runner
    from rtau.results import (
        AU_NAMES,
        Box,
        Change,
        Episode,
        Event,
        Face,
        Faces,
        Frame,
        Gaze,
        Output,
        Pointer,
        Points,
        Pose,
        Position,
        Result,
        Run,
    )
    from rtau.streams.lsl import LslOutput
    from rtau.streams.osc import OscOutput
    from rtau.streams.vmc import VmcOutput
    from rtau.streams.websocket import WebSocketOutput
    from rtau.streams.zeromq import ZmqOutput
    from rtau.study.study import Study
    from rtau.tables.events import EventsOutput
    from rtau.tables.memory import events_of
    from rtau.tables.table import TableOutput
    from rtau.teaching.teach import teach
    from rtau.training.adapt import adapt
    from rtau.video.sources import frames
    from rtau.view.drawing import draw
    from rtau.view.figure import plot

__all__ = [
    "AU_NAMES",
    "KJRE",
    "OSVR",
    "BaselineError",
    "Box",
    "Change",
    "Episode",
    "Estimator",
    "Event",
    "EventsOutput",
    "Face",
    "Faces",
    "Frame",
    "Gaze",
    "InputError",
    "LslOutput",
    "Model",
    "ModelError",
    "OscOutput",
    "Output",
    "OutputError",
    "Pointer",
    "Points",
    "Pose",
    "Position",
    "Profile",
    "Result",
    "RtauError",
    "Run",
    "Runner",
    "SettingError",
    "SetupError",
    "Study",
    "TableOutput",
    "VmcOutput",
    "WebSocketOutput",
    "ZmqOutput",
    "__version__",
    "adapt",
    "draw",
    "events_of",
    "frames",
    "plot",
    "process",
    "read",
    "stream",
    "teach",
]

# Each name is imported when it is first used, so that `import rtau` loads neither LiteRT nor Numba.
# The imports above are for type checkers, and for bundlers such as PyInstaller, which would not read a stub file.
_HOMES = {
    "errors": ("BaselineError", "InputError", "ModelError", "OutputError", "RtauError", "SettingError", "SetupError"),
    "estimator.estimator": ("Estimator",),
    "learn.estimators": ("KJRE", "OSVR"),
    "model.frozen": ("Model",),
    "model.profile": ("Profile",),
    "tables.events": ("EventsOutput",),
    "streams.lsl": ("LslOutput",),
    "streams.osc": ("OscOutput",),
    "tables.table": ("TableOutput",),
    "streams.vmc": ("VmcOutput",),
    "streams.websocket": ("WebSocketOutput",),
    "streams.zeromq": ("ZmqOutput",),
    "pipeline.calls": ("stream",),
    "pipeline.process": ("process",),
    "pipeline.read": ("read",),
    "tables.memory": ("events_of",),
    "view.drawing": ("draw",),
    "view.figure": ("plot",),
    "pipeline.runner": ("Runner",),
    "results": (
        *("AU_NAMES", "Change", "Episode", "Event", "Face", "Faces", "Frame", "Output", "Result", "Run"),
        *("Box", "Gaze", "Pointer", "Points", "Pose", "Position"),
    ),
    "study.study": ("Study",),
    "teaching.teach": ("teach",),
    "training.adapt": ("adapt",),
    "video.sources": ("frames",),
}


def _find(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"rtau.{home}"), name)
    raise AttributeError(f"module 'rtau' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # a type checker that saw it would pass any name, however misspelt
    __getattr__ = _find
