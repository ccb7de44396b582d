"""Refitting the model to a whole recording ahead of the run, so that each person is read by one model throughout."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy

from rtau.adaptation.refit import Refit
from rtau.adaptation.refit_buffer import RefitBuffer, refit
from rtau.adaptation.scoring import score_face
from rtau.adaptation.spool import ObservationSpool
from rtau.adaptation.video import ReaderSettings, Rereadable
from rtau.adaptation.visible import shows_enough
from rtau.adaptation.warm_start import adaptable_heads
from rtau.errors import InputError
from rtau.model.frozen import Model
from rtau.model.predictor import Predictor
from rtau.spans import Span
from rtau.tracking.identity import Identity
from rtau.tracking.observer import ObservedFrame
from rtau.video.stretches import StretchReader


def preview_refit(frozen: Model, frames: Iterable[ObservedFrame]) -> Refit:
    """Buffer each face id's clear frames as a `LiveRefit` would, and fit each once, at the end.

    Raises:
        SettingError: the model has no basis to refit.
    """
    adaptable_heads(frozen)  # refuses such a model before any frame is read
    frozen_predictor = Predictor(frozen)
    buffers: dict[int, RefitBuffer] = defaultdict(RefitBuffer)
    for frame in frames:
        for observation in frame.faces:
            if not buffers[observation.id].is_due(frame.clock_time):
                continue
            face = score_face(observation, frozen_predictor, frame.size)
            if shows_enough(face.doubted):
                buffers[observation.id].add(frame.clock_time, face)

    predictors = {}
    for face_id, buffer in buffers.items():
        refitted = refit(frozen, buffer.chunks())
        if refitted:
            predictors[face_id] = Predictor(refitted)
    return Refit(predictors)


def observe_ahead(
    recording: Rereadable, span: Span, reader: ReaderSettings, expected: Sequence[Identity], spool: ObservationSpool
) -> Iterator[ObservedFrame]:
    """The frames of `span`, with the face ids that the run will give. Separate images are no video, and give none.

    They also go to `spool`. It is closed if the recording has any problem: the run must then read it, to report that.
    """
    with reader.observer() as observer, StretchReader() as stretches:
        observer.expect(deepcopy(expected))
        source = stretches.open(
            recording.source, span, fps=recording.fps, video_track=recording.video_track, warn=False
        )
        opening_problems = source.problems  # the run opens it too
        try:
            for frame in source:
                if source.stills or span.ends_before(frame.time):
                    break
                observed = observer.observe(frame)
                spool.add(observed)
                yield observed
        except InputError:
            spool.close()
        if source.stills or source.problems != opening_problems:
            spool.close()
