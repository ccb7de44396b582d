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
    from rtau.pipeline.calls import process, stream
    from rtau.pipeline.runner import Runner
    from rtau.results import AU_NAMES, Event, Face, Frame, Output, Result, Run
    from rtau.streams.lsl import LslOutput
    from rtau.streams.osc import OscOutput
    from rtau.streams.vmc import VmcOutput
    from rtau.streams.websocket import WebSocketOutput
    from rtau.streams.zeromq import ZmqOutput
    from rtau.study.study import Study
    from rtau.tables.events import EventsOutput
    from rtau.tables.table import TableOutput
    from rtau.teaching.teach import teach
    from rtau.training.adapt import adapt
    from rtau.video.sources import frames

__all__ = [
    "AU_NAMES",
    "KJRE",
    "OSVR",
    "BaselineError",
    "Estimator",
    "Event",
    "EventsOutput",
    "Face",
    "Frame",
    "InputError",
    "LslOutput",
    "Model",
    "ModelError",
    "OscOutput",
    "Output",
    "OutputError",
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
    "frames",
    "process",
    "stream",
    "teach",
]

# Each name is imported when it is first used, so that `import rtau` loads neither LiteRT nor Numba.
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
    "pipeline.calls": ("process", "stream"),
    "pipeline.runner": ("Runner",),
    "results": ("AU_NAMES", "Event", "Face", "Frame", "Output", "Result", "Run"),
    "study.study": ("Study",),
    "teaching.teach": ("teach",),
    "training.adapt": ("adapt",),
    "video.sources": ("frames",),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"rtau.{home}"), name)
    raise AttributeError(f"module 'rtau' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
