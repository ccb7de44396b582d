"""Faces over time: searching for them, tracking them, re-identifying people, and selecting whom to read.

Other packages use `observer.Observer`. To see how it works, start at `face_tracker.FaceTracker.update`.

A *detection* is a region in which the detector saw a face. A *track* is one face followed from frame to frame. An
*identity* is one person, who may come and go on many tracks; only identities have ids. The *gallery* holds each
identity's *embeddings*, and the *verifier* says how likely two embeddings are to show one person. The *targets* are
the people who are read.
"""
