"""Many videos into tables: plan jobs, do them on processes or Dask, and sum the folder up. Start at `run.py`."""
