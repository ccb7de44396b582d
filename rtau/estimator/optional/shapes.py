"""The stage of `shapes`. ARKit's blend shapes were drawn after action units, so most of them are one AU, rescaled."""

from weakref import WeakKeyDictionary

import numpy as np

from rtau.estimator.settings import Settings
from rtau.estimator.stage import Reading, Stage
from rtau.face.measures import Measures, measure
from rtau.model.predictor import Predictor
from rtau.model.profile import Profile
from rtau.results import SHAPES, SIDED_AUS, Floats, side_names

# A shape is a sum of terms (source, level at which the term leaves 0, weight for each level beyond).
# A source is an AU; one of the `Measures`, in mm; or "wink", half of the left eye's closure less the right's. "-" gives
# the opposite of the last two. A shape whose two sides have the same terms is given once.
# fmt: off
TERMS: dict[str, list[tuple[str, float, float]]] = {
    "browDown": [("AU04", 0.75, 0.36)],
    "browInnerUp": [("AU01", 0.75, 0.36)],
    "browOuterUp": [("AU02", 0.75, 0.36)],
    "cheekPuff": [("AU34", 0.75, 0.36)],
    "cheekSquint": [("AU06", 0.75, 0.3)],
    "eyeBlinkLeft": [("AU45", 0.8, 0.36), ("wink", 0.7, 1.0), ("-wink", 0.7, -1.0)],
    "eyeBlinkRight": [("AU45", 0.8, 0.36), ("-wink", 0.7, 1.0), ("wink", 0.7, -1.0)],
    "eyeLookDown": [("iris_down", 0.4, 0.4), ("AU45", 3.0, -1.0)],
    "eyeLookInLeft": [("-iris_left", 0.6, 0.22), ("AU45", 3.0, -1.0)],
    "eyeLookInRight": [("iris_left", 0.6, 0.22), ("AU45", 3.0, -1.0)],
    "eyeLookOutLeft": [("iris_left", 0.6, 0.22), ("AU45", 3.0, -1.0)],
    "eyeLookOutRight": [("-iris_left", 0.6, 0.22), ("AU45", 3.0, -1.0)],
    "eyeLookUp": [("-iris_down", 0.75, 0.5), ("AU45", 3.0, -1.0)],
    "eyeSquint": [("AU07", 0.75, 0.3)],
    "eyeWide": [("AU05", 0.75, 0.36)],
    "jawForward": [("AU29", 0.75, 0.36)],
    "jawLeft": [("jaw_left", 3.0, 0.2)],
    "jawOpen": [("AU26", 0.3, 0.22), ("AU25", 0.5, 0.05)],
    "jawRight": [("-jaw_left", 3.0, 0.2)],
    "mouthClose": [("AU26", 0.5, 0.22), ("AU25", 0.0, -0.4)],
    "mouthDimple": [("AU14", 0.75, 0.3)],
    "mouthFrown": [("AU15", 0.75, 0.36)],
    "mouthFunnel": [("AU22", 0.6, 0.45)],
    "mouthLeft": [("mouth_left", 3.8, 0.18)],
    "mouthLowerDown": [("AU16", 0.4, 0.25), ("AU25", 1.0, 0.12)],
    "mouthPress": [("AU23", 0.75, 0.3)],
    "mouthPucker": [("AU18", 0.6, 0.45)],
    "mouthRight": [("-mouth_left", 3.8, 0.18)],
    "mouthRollLower": [("AU28", 0.75, 0.36)],
    "mouthRollUpper": [("AU28", 0.75, 0.25)],
    "mouthShrugLower": [("AU17", 0.75, 0.36)],
    "mouthShrugUpper": [("AU17", 0.75, 0.15)],
    "mouthSmile": [("AU12", 0.75, 0.36)],
    "mouthStretch": [("AU20", 0.75, 0.36)],
    "mouthUpperUp": [("AU10", 0.75, 0.3), ("AU25", 2.0, 0.08)],
    "noseSneer": [("AU09", 0.75, 0.36)],
    "tongueOut": [("AU19", 0.7, 0.4)],
}
# fmt: on


def terms_of(shape: str) -> list[tuple[str, float, float]]:
    """With the AUs that have sides taken from the shape's own."""
    if shape in TERMS:
        return TERMS[shape]
    side = "Left" if shape.endswith("Left") else "Right"
    terms = TERMS[shape.removesuffix(side)]
    return [(f"{name}_{side.lower()}" if name in SIDED_AUS else name, start, weight) for name, start, weight in terms]


class BlendShapes(Stage):
    """Its values are the `Measures`, less those of the person's resting face. An AU that the model lacks adds 0."""

    smoothing = (0.45, 0.45, 1.0, 1.0)  # eyes move faster than the mouth

    def __init__(self, settings: Settings) -> None:
        self._feature_set, predictor = settings.model.feature_set, Predictor(settings.model)
        names, self._sides = predictor.names, side_names(predictor.names)
        self._outputs = len(names)
        self._closure = len(names) + predictor.sided.index("AU45") if "AU45" in names else None  # its half difference
        signed = (*Measures._fields, "wink")
        sources = [*names, *self._sides, *signed, *[f"-{name}" for name in signed]]
        terms = [(row, *term) for row, shape in enumerate(SHAPES) for term in terms_of(shape) if term[0] in sources]
        rows, used, starts, weights = zip(*terms, strict=True)
        self._used, self._starts = np.array([sources.index(name) for name in used]), np.array(starts)
        self._weights = np.zeros((len(SHAPES), len(terms)))
        self._weights[rows, range(len(terms))] = weights
        self._rests: WeakKeyDictionary[Profile, Floats] = WeakKeyDictionary()

    def measure(self, reading: Reading) -> None:
        reading.values[self.at] = measure(reading.observation.features[self._feature_set])
        if profile := reading.person.profile:
            if profile not in self._rests:
                self._rests[profile] = np.median([measure(features) for features in profile.features], axis=0)
            reading.values[self.at] -= self._rests[profile]

    def report(self, reading: Reading) -> None:
        values, sides = reading.smoothed, [reading.face.sides[name] for name in self._sides]
        signed = [*values[self.at], -values[self._closure] if self._closure else 0.0]
        sources = np.array([*values[: self._outputs], *sides, *signed, *[-each for each in signed]])
        shapes = self._weights @ np.maximum(sources[self._used] - self._starts, 0)
        reading.face.shapes = dict(zip(SHAPES, shapes.clip(0, 1).tolist(), strict=True))


stage = BlendShapes
