"""The files that ship inside the package."""

from importlib.resources import files
from pathlib import Path

_FOLDER = files(__name__)

DEFAULT_MODEL = Path(str(_FOLDER / "default.npz"))
NETWORKS = Path(str(_FOLDER / "networks"))  # the folder of the face detectors and the landmark networks
VERIFIER_WEIGHTS = Path(str(_FOLDER / "verifier.npz"))  # the weights that tell people apart
SAMPLE_CLIP = Path(str(_FOLDER / "sample.mp4"))
SAMPLE_CREDIT = "Video by Wolfgang Langer, Pexels licence"
LEVEL_PICTURES = Path(str(_FOLDER / "levels"))  # the folder that shows each AU at each level, as AU12.jpg and so on
SPEECH_WEIGHTS = Path(str(_FOLDER / "speech.npz"))  # the weights that tell talk from other movements of the lips
