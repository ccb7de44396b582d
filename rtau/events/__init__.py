"""Events in a face's readings: runs of an AU, blinks, nods, shakes and triggers.

The detectors (`detector.py` gathers them) decide when an event begins and ends. The tracker (`tracker.py`) alone pairs
those moments into episodes. For the events file, `finished.py` then measures how each one rose and fell.
"""
