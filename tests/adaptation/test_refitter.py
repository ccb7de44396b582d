"""The refit on real faces."""

import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rtau
from rtau.adaptation import refit_buffer as adaptation
from rtau.assets import SAMPLE_CLIP
from rtau.estimator.settings import Settings
from rtau.estimator.stages import Stages
from rtau.learn import refit as learning
from rtau.model.predictor import Predictor
from rtau.notices import NoticeLog
from rtau.results import AUS
from rtau.tracking.observer import Observer

REST, SMILE = range(236, 244), range(335, 350)


@pytest.fixture(scope="module")
def seen():
    """What was observed in frames of the bundled clip, by number."""
    with Observer([rtau.Model.load().feature_set]) as observer, rtau.frames(SAMPLE_CLIP, start=9.5) as source:
        return {frame.number: observer.observe(frame) for frame in source if frame.number in (*REST, *SMILE)}


@pytest.fixture(scope="module")
def model(seen):
    """The default model as if it misread her: at rest her brows are lowered by 0.6, and all else is still."""
    default = rtau.Model.load()
    [head_group], predictor = default.head_groups, Predictor(default)
    rest = np.mean([predictor.predict(seen[at].faces[0].features[default.feature_set]).scores for at in REST], axis=0)
    wanted = np.where(np.array(AUS) == "AU04", 0.6, np.minimum(rest[: len(AUS)], 0))
    return replace(default, head_groups=(replace(head_group, bias=head_group.bias + wanted - rest[: len(AUS)]),))


def play(stages, seen, numbers, seconds, start=0.0, face_id=0, fps=10):
    """The last result, after these frames were shown again and again."""
    for step in range(round(seconds * fps)):
        frame = seen[numbers[step % len(numbers)]]
        faces = [frame.faces[0]._replace(id=face_id, changed=False)]
        [result] = stages.feed(frame._replace(now=start + step / fps, fresh=False, faces=faces))
    return result.faces[0].aus


def watching(model, refit=True, waits=True):
    stages = Stages(Settings(model, refit=refit), {}, NoticeLog())
    if refit:
        stages.refit.waits = waits
    return stages


def test_a_resting_offset_goes_and_a_smile_held_for_a_minute_does_not_fade(model, seen):
    frozen, stages = watching(model, refit=False), watching(model)
    assert play(stages, seen, REST, 4)["AU04"] < 0.1 < 0.4 < play(frozen, seen, REST, 4)["AU04"]
    smile, held = play(frozen, seen, SMILE, 60, 4), play(stages, seen, SMILE, 60, 4)
    assert stages.refit.model.card["refitted"] == {"from": model.hash, "accepted": 8}
    assert smile["AU12"] > 1
    assert held == pytest.approx(smile, abs=0.3) and held["AU12"] > smile["AU12"] - 0.1
    assert play(stages, seen, REST, 1, 64)["AU04"] < 0.1


def test_someone_who_smiles_from_the_start_is_left_as_they_are(seen):
    default = rtau.Model.load()
    smile, held = (play(watching(default, refit), seen, SMILE, 6) for refit in (False, True))
    assert held == pytest.approx(smile, abs=0.1)


def test_one_persons_refit_is_not_anothers(model, seen):
    stages = watching(model)
    assert play(stages, seen, REST, 4)["AU04"] < 0.1 < 0.4 < play(stages, seen, REST, 1, 4, face_id=1)["AU04"]


def test_a_refit_that_fails_the_guard_is_dropped(model, seen, monkeypatch):
    monkeypatch.setattr(learning, "MAX_BUFFER_CHANGE", 0.01)
    stages = watching(model)
    assert play(stages, seen, REST, 4)["AU04"] > 0.4
    assert stages.refit.model is None


def test_a_live_frame_loop_never_waits_for_a_refit_or_piles_frames_up(model, seen, monkeypatch):
    release, sizes = threading.Event(), []

    def held(frozen, anchor, names, video, *others):
        sizes.append(len(video.z))
        assert release.wait(60)
        return learning.refit(frozen, anchor, names, video, *others)

    monkeypatch.setattr(adaptation, "refit", held)
    monkeypatch.setattr(adaptation, "BUFFER_FRAMES", 150)
    stages = watching(model, waits=False)
    assert play(stages, seen, REST, 100)["AU04"] > 0.4
    release.set()
    stages.flush()
    assert len(sizes) == 2 and max(sizes) <= 150
    assert play(stages, seen, REST, 1, 100)["AU04"] < 0.1


def test_a_file_is_corrected_from_its_first_frame_by_the_model_that_an_estimator_saves(model, ffmpeg, tmp_path):
    rest = tmp_path / "rest.mkv"
    ffmpeg(
        "-i", SAMPLE_CLIP, "-vf", "select='between(n,235,242)',loop=3:8,setpts=N/25/TB", "-r", 25, "-c:v", "ffv1", rest
    )
    with rtau.Estimator(model, refit=True) as estimator:
        for frame in rtau.frames(rest):
            estimator.update(frame.image, frame.time)
        estimator.flush()
        estimator.model.save(tmp_path / "adapted.npz")
    table = rtau.process(rest, model=model, refit=True, outputs=[rtau.TableOutput(tmp_path / "t.csv")])
    assert table.AU04_r.max() < 0.1 < 0.3 < rtau.process(rest, model=model).AU04_r.median()
    pd.testing.assert_frame_equal(table, rtau.process(rest, model=tmp_path / "adapted.npz"), atol=0.002)
    assert '"kind": "refit"' in (tmp_path / "t.csv.meta.json").read_text()


def test_talkers_are_read_closer_to_their_labels(data):
    """Two whom the model of version 1 never saw. The labels are model-labelled."""
    labels, old = pd.read_csv(data / "talk.csv"), rtau.Model.load(Path(__file__).parents[1] / "data" / "default_v1.npz")

    def error(video, refit):
        known = labels[labels.video == video].set_index("frame")[list(AUS)]
        table = rtau.process(data / video, model=old, refit=refit).set_index("frame")
        return np.abs(table.loc[known.index, [f"{name}_r" for name in AUS]].to_numpy() - known.to_numpy()).mean()

    before, after = (sum(error(f"talk/grid0{n}.mp4", refit) for n in (3, 4)) for refit in (False, True))
    assert after < 0.9 * before


def test_a_model_without_a_basis_cannot_be_refitted(model):
    with pytest.raises(rtau.SettingError, match="no basis to refit"):
        rtau.Estimator(replace(model, head_groups=(replace(model.head_groups[0], anchor=None),)), refit=True)
