"""Fitting rtau to one person: their neutral (resting) face, the calibration to it, and the refit of the model.

`neutral` says what a user may give as a resting face, and `profiles` turns that into profiles by the rule in `rest`.
While frames arrive, `calibration` corrects each person's scores, and `refit` gives each person a model of their own.
"""
