"""Labelled frames: rtau's label file, and importers that make one from other data sets."""
