"""The release number, kept where every layer can read it."""

__version__ = "0.7.0"
