"""The frozen model, its file and its predictor. Start at `frozen.py`."""
