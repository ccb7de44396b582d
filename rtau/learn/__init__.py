"""The method on arrays: KJRE, OSVR, the baseline methods, the warm start and the metrics. Start at `sweep.py`."""
