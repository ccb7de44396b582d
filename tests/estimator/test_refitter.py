import threading
from dataclasses import replace

import numpy as np
import pytest

import rtau
from rtau.estimator import refitter as module
from rtau.estimator.refitter import Refit
from rtau.face.observer import Observer


@pytest.fixture(scope="module")
def model():
    return rtau.Model.load()


@pytest.fixture(scope="module")
def features(clip):
    with Observer(["face-1"]) as observer:
        return [observer.observe(frame).faces[0].features["face-1"] for frame in rtau.frames(clip)]


def offer(refitter, features, batches=1):
    there_and_back = features + features[::-1]
    for at in range(batches * module.BATCH_FRAMES):
        refitter.offer(0, at / 30, there_and_back[at % len(there_and_back)])


def test_a_refit_adapts_the_model_the_same_way_each_time_and_it_can_be_saved(model, features, tmp_path):
    first, second = Refit(model, wait=True), Refit(model, wait=True)
    offer(first, features), offer(second, features)
    adapted = first.predictor.model
    adapted.save(tmp_path / "adapted.npz")
    assert rtau.Model.load(tmp_path / "adapted.npz").hash == second.predictor.model.hash != model.hash
    assert adapted.card["refitted"]["from"] == model.hash
    assert not np.array_equal(adapted.blocks[0].basis, model.blocks[0].basis)


def test_a_refit_that_fails_the_guard_is_dropped(model, features):
    strict = replace(model.blocks[0], label_sd=model.blocks[0].label_sd * 1e-5)
    refitter = Refit(replace(model, blocks=(strict,)), wait=True)
    offer(refitter, features)
    assert (refitter.predictor, refitter.accepted, refitter.rejected) == (None, 0, 1)


def test_a_live_frame_loop_never_waits_for_a_refit_or_piles_frames_up(model, features, monkeypatch):
    release, real, sizes = threading.Event(), module.refit, []

    def held(*arguments):
        sizes.append(len(arguments[2]))
        assert release.wait(60)
        return real(*arguments)

    monkeypatch.setattr(module, "refit", held)
    monkeypatch.setattr(module, "BUFFER_FRAMES", 150)
    refitter = Refit(model, wait=False)
    offer(refitter, features, batches=5)
    assert refitter.predictor is None
    release.set()
    refitter.finish()
    assert refitter.accepted == len(sizes) == 1
    assert sizes[0] <= 150


def test_the_estimator_swaps_the_adapted_model_in(model, clip, monkeypatch):
    monkeypatch.setattr(module, "MIN_SEGMENTS", 2)
    with rtau.Estimator(model, refit=True) as estimator:
        for frame in rtau.frames(clip):
            estimator.update(frame.image, frame.time)
        estimator.flush()
        assert estimator.model.card["refitted"]["accepted"] == 1
        assert estimator.update(frame.image, 3).faces[0].aus["AU12"] > 2.5


def test_a_model_without_a_basis_cannot_be_refitted(model):
    with pytest.raises(rtau.SettingError, match="no basis to refit"):
        rtau.Estimator(replace(model, blocks=(replace(model.blocks[0], anchor=None),)), refit=True)
