"""Events in a face's readings: runs of an AU, blinks, nods, shakes and triggers."""
