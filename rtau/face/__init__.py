"""One face in one picture: its landmarks, features, pose, gaze and quality. Start at `features.py`."""
