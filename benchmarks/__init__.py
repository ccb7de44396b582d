"""The measurements behind the manual's figures. Run one from a checkout, as `python -m benchmarks.NAME`."""
