"""Faces over time: searching for them, tracking them, re-identifying people, and selecting whom to read."""
