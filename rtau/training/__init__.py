"""From label files to trained models and their scores. Start at `train.py` and `evaluate.py`."""
