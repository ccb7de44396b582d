"""Fitting rtau to one person: their neutral face, the calibration and the refit."""
