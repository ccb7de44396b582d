"""Users' files: atomic writes, locks, sidecars and spreadsheets."""

import os

PathLike = str | os.PathLike[str]
