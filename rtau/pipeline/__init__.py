"""From a source through an estimator to outputs. Start at `session.py`."""
