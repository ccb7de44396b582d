"""Learning a gesture from a few repetitions of it. `teach.py` is the way in."""
