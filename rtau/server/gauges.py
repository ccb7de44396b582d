"""What the page shows of the channels: a bar for each number that is worth watching, and lines over the picture."""

import math
from dataclasses import dataclass
from typing import Any

from rtau.channels import OPTIONS, included, rounded
from rtau.estimator.settings import Settings
from rtau.events.columns import column_text, columns_of
from rtau.events.triggers import Trigger
from rtau.parts import doubted_parts, parts_of
from rtau.results import AU_NAMES, MAX_INTENSITY, MOUTH_NAMES, TIME_DIGITS, Face, Result
from rtau.server.gestures import taught_names
from rtau.streams.message import event_message
from rtau.view.rays import gaze_rays

# fmt: off
_LINES = [  # of landmarks, each with the part whose doubt colours it
    ("head", [234, 132, 172, 150, 176, 152, 400, 379, 397, 361, 454]),
    ("brows", [70, 63, 105, 66, 107]), ("brows", [300, 293, 334, 296, 336]),
    ("eyes", [33, 160, 159, 158, 133, 153, 145, 144, 33]), ("eyes", [263, 387, 386, 385, 362, 380, 374, 373, 263]),
    ("head", [168, 195, 4]), ("head", [64, 98, 2, 327, 294]),
    ("mouth", [61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91, 61]),
    ("mouth", [78, 81, 13, 311, 308, 402, 14, 178, 78]),
]
# fmt: on


@dataclass(frozen=True)
class Scale:
    group: str  # the place on the page
    unit: str
    low: float
    high: float
    digits: int

    def shown(self, value: float) -> float | None:
        return rounded(math.degrees(value) if self.unit == "°" else value)


_ANGLE = Scale("more", "°", -60, 60, 0)
_SIDEWAYS = Scale("more", "mm", -400, 400, 0)
# By channel or by column. The rest, such as landmarks and gaze vectors, go only to the table.
_SCALES = {
    "aus": Scale("bars", "AU", 0, MAX_INTENSITY, 1),
    "pose": _ANGLE,
    "sides": Scale("more", "", 0, MAX_INTENSITY, 1),
    "gaze_angle": _ANGLE,
    "eye_contact": Scale("more", "", 0, 1, 2),
    "position": _SIDEWAYS,
    "pose_Tz": Scale("more", "mm", 0, 2000, 0),
    "shapes": Scale("shapes", "", 0, 1, 2),
}
_ABOUT = {
    **AU_NAMES,
    **MOUTH_NAMES,
    "pose_Rx": "head down, °",
    "pose_Ry": "head turn, °",
    "pose_Rz": "head tilt, °",
    "gaze_angle_x": "across, °",
    "gaze_angle_y": "down, °",
    "pose_Tx": "across, mm",
    "pose_Ty": "down, mm",
    "pose_Tz": "away, mm",
}
_OPTIONS = {
    "sides": "Left and right of the AUs that have sides",
    "gaze": "Where the eyes look, and eye contact",
    "mouth": "Five more AUs of the mouth",
    "position": "Where the head is, in mm",
    "landmarks": "The 68 landmarks, in the table only",
    "shapes": "ARKit's 52 blend shapes",
    "hidden": "Columns that say which parts are hidden",
}


class Gauges:
    def __init__(self, settings: Settings) -> None:
        self._settings, channels = settings, included(settings.include)
        self._scales = {
            column.name: (column, scale)
            for column in columns_of(settings.names).values()
            if column.channel in channels and (scale := _scale(column.name, column.channel.name))
        }

    def setup(self) -> dict[str, Any]:
        """All that the page must know before a frame."""
        settings = self._settings
        return {
            "gauges": [
                {"name": name, "about": _ABOUT.get(name, ""), "spelling": column_text(name), **vars(scale)}
                | {"parts": sorted(parts_of(name))}
                for name, (_, scale) in self._scales.items()
            ],
            "lineParts": [part for part, _ in _LINES],
            "gestures": taught_names(settings.model),
            "options": [[option, _OPTIONS.get(option, "")] for option in OPTIONS],
            "include": settings.include,
            "triggers": [*map(self._trigger, settings.parsed_triggers(), settings.triggers)],
        }

    def frame(self, result: Result, shape: tuple[int, ...]) -> dict[str, Any]:
        """`shape` is that of its picture."""
        return {
            "time": rounded(result.time, TIME_DIGITS),
            "size": shape[1::-1],
            "face": self._face(result.faces[0]) if result.faces else None,
            "events": [event_message(event) for event in result.events],
        }

    def _trigger(self, trigger: Trigger, text: str) -> dict[str, Any]:
        watched = [(each.column.name, each.level) for each in trigger.conditions if each.column.name in self._scales]
        levels = [[name, self._scales[name][1].shown(level)] for name, level in watched]
        return {"name": trigger.name, "text": text, "levels": levels}

    def _face(self, face: Face) -> dict[str, Any]:
        rays = gaze_rays(face)
        return {
            "confidence": rounded(face.quality),
            "doubt": face.doubt,
            "hidden": sorted(face.hidden),
            "doubted": sorted(doubted_parts(face.doubt, face.hidden)),
            "active": sorted(face.active),
            "blinks": face.blinks,
            "values": [scale.shown(column.read(face)) for column, scale in self._scales.values()],
            "lines": [face.landmarks[line, :2].round().astype(int).ravel().tolist() for _, line in _LINES],
            "rays": [] if rays is None else rays.round().reshape(-1, 4).tolist(),
        }


def _scale(column: str, channel: str) -> Scale | None:
    """A gesture may have the name of any column or channel."""
    return _SCALES["aus"] if channel == "aus" else _SCALES.get(column) or _SCALES.get(channel)
