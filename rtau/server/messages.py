"""What the page draws, as plain JSON values: the setup, and each frame. `static/state/messages.js` names their keys."""

from dataclasses import asdict
from typing import Any, NamedTuple

from rtau.adaptation.visible import gesture_parts
from rtau.channels import OPTIONS, rounded
from rtau.estimator.events import event_rules
from rtau.estimator.settings import Settings
from rtau.events.columns import column_text
from rtau.events.triggers import Trigger
from rtau.parts import GestureParts, parts_of
from rtau.results import TIME_DIGITS, Face, Image, Result
from rtau.server.bar_layout import Bar, BarLayout, bar_layout
from rtau.server.gestures import taught_names
from rtau.streams.message import episode_message
from rtau.view.rays import gaze_rays


class _OutlineStroke(NamedTuple):
    part: str  # of the face, whose doubt colours it
    landmarks: list[int]


_OUTLINE = [
    _OutlineStroke("head", [234, 132, 172, 150, 176, 152, 400, 379, 397, 361, 454]),  # the jaw
    _OutlineStroke("brows", [70, 63, 105, 66, 107]),
    _OutlineStroke("brows", [300, 293, 334, 296, 336]),
    _OutlineStroke("eyes", [33, 160, 159, 158, 133, 153, 145, 144, 33]),
    _OutlineStroke("eyes", [263, 387, 386, 385, 362, 380, 374, 373, 263]),
    _OutlineStroke("head", [168, 195, 4]),  # the bridge of the nose
    _OutlineStroke("head", [64, 98, 2, 327, 294]),  # and its base
    _OutlineStroke("mouth", [61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91, 61]),
    _OutlineStroke("mouth", [78, 81, 13, 311, 308, 402, 14, 178, 78]),
]
_OPTION_HINTS = {
    "sides": "Left and right of the AUs that have sides",
    "gaze": "Where the eyes look, and eye contact",
    "mouth": "Five more AUs of the mouth",
    "position": "Where the head is, in mm",
    "landmarks": "The 68 landmarks, in the table only",
    "shapes": "ARKit's 52 blend shapes",
    "box": "The face's rectangle, in the table only",
    "speech": "Whether the person is talking",
    "pointer": "Where the head points. Calibrating centres it",
}


def setup_message(settings: Settings) -> dict[str, Any]:
    """All that the page must know before a frame."""
    layout = bar_layout(settings)
    taught = gesture_parts(settings.model)
    triggers = zip(settings.parsed_triggers(), settings.triggers, strict=True)
    return {
        "bars": [_bar_message(bar, taught) for bar in layout.values()],
        "outlineParts": [stroke.part for stroke in _OUTLINE],
        "gestures": taught_names(settings.model),
        "options": [{"name": option, "hint": _OPTION_HINTS.get(option, "")} for option in OPTIONS],
        "peakUnits": _peak_units(settings),
        "include": settings.include,
        "triggers": [_trigger_message(trigger, text, layout) for trigger, text in triggers],
    }


def frame_message(result: Result, image: Image, layout: BarLayout) -> dict[str, Any]:
    """One result. `image` (h, w, 3) gives the size of its picture."""
    height, width = image.shape[:2]
    return {
        "time": rounded(result.time, TIME_DIGITS),
        "width": width,
        "height": height,
        "face": _face_message(result.faces[0], layout) if result.faces else None,
        "episodes": [episode_message(episode) for episode in result.episodes],
    }


def _peak_units(settings: Settings) -> list[tuple[str, str]]:
    """The name and the unit of each kind of event, apart from the outputs' own."""
    rules = event_rules(settings)
    units = [(gesture.name, "degrees") for gesture in rules.head_gestures]
    return units + [(trigger.name, trigger.conditions[0].column.channel.unit) for trigger in rules.triggers]


def _bar_message(bar: Bar, taught: GestureParts) -> dict[str, Any]:
    name = bar.column.name
    return {
        "name": name,
        "caption": bar.caption,
        "spelling": column_text(name),
        "parts": sorted(parts_of(name, taught)),
        **asdict(bar.scale),
    }


def _trigger_message(trigger: Trigger, text: str, layout: BarLayout) -> dict[str, Any]:
    thresholds = []
    for condition in trigger.conditions:
        bar = layout.get(condition.column.name)
        if bar is not None and condition.minus is None:
            thresholds.append({"name": bar.column.name, "level": bar.scale.shown(condition.level)})
    return {"name": trigger.name, "text": text, "thresholds": thresholds}


def _face_message(face: Face, layout: BarLayout) -> dict[str, Any]:
    rays = gaze_rays(face)
    return {
        "confidence": rounded(face.quality),
        "doubt": face.doubt,
        "hidden": sorted(face.hidden),
        "doubted": sorted(face.doubted),
        "active": sorted(face.active),
        "blinks": face.blinks,
        "waiting": sorted(face.waiting),
        "values": [bar.scale.shown(bar.column.read(face)) for bar in layout.values()],
        "outline": [_stroke_pixels(face, stroke) for stroke in _OUTLINE],
        "rays": [] if rays is None else rays.round().reshape(-1, 4).tolist(),
    }


def _stroke_pixels(face: Face, stroke: _OutlineStroke) -> list[int]:
    """x, y, x, y and so on."""
    points = face.landmarks[stroke.landmarks, :2]
    return points.round().astype(int).ravel().tolist()
