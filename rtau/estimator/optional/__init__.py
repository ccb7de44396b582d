"""The stages of the optional channels.

They are imported by name, so that a bundler such as PyInstaller finds them. All are light. One that needs a heavy
library imports that in its `__init__`.
"""

from collections.abc import Iterable

from rtau.estimator.optional.gaze import GazeStage
from rtau.estimator.optional.landmarks import LandmarksStage
from rtau.estimator.optional.pointer import PointerStage
from rtau.estimator.optional.position import PositionStage
from rtau.estimator.optional.shapes import ShapesStage
from rtau.estimator.optional.speech import SpeechStage
from rtau.estimator.settings import Settings
from rtau.estimator.stage import Stage

# By the option that includes them, in the order in which they run. Other options only choose among a face's values.
STAGES: dict[str, type[Stage]] = {
    "gaze": GazeStage,
    "position": PositionStage,
    "landmarks": LandmarksStage,
    "shapes": ShapesStage,
    "speech": SpeechStage,
    "pointer": PointerStage,
}


def optional_stages(settings: Settings, running: Iterable[Stage] = ()) -> list[Stage]:
    """A stage for each channel that is included, or that some output needs. One that is `running` goes on."""
    wanted = {*settings.include, *settings.needed}
    kept = {type(stage): stage for stage in running}
    return [kept.get(kind) or kind(settings) for option, kind in STAGES.items() if option in wanted]
