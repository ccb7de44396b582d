"""A folder of tables as trials: its index, measures, notes, comparisons and report. Start at `study.py`."""
