"""The method on arrays: KJRE, OSVR, the baseline methods, the refit and the metrics. Start at `sweep.py`."""
