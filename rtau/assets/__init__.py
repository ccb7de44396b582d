"""The files that ship inside the package."""

from importlib.resources import files
from pathlib import Path

DEFAULT_MODEL = Path(str(files(__name__) / "default.npz"))
NETWORKS = Path(str(files(__name__) / "networks"))
SAMPLE_CLIP = Path(str(files(__name__) / "sample.mp4"))
SAMPLE_CREDIT = "Video by Wolfgang Langer, Pexels licence"
LIKENESS = NETWORKS.with_name("likeness.npz")  # the weights that tell people apart
