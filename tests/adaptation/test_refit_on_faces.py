"""The refit on real faces."""

import json
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import rtau
from rtau.adaptation import live_refit, refit_buffer, spool
from rtau.assets import SAMPLE_CLIP
from rtau.estimator.frame_queue import FrameQueue
from rtau.estimator.preparation import prepare
from rtau.estimator.settings import Settings
from rtau.face.feature_sets import CURRENT_FEATURES
from rtau.model.predictor import Predictor
from rtau.results import AUS
from rtau.tracking.observer import Observer

pytestmark = pytest.mark.slow

# Frames of the bundled clip.
REST = range(236, 244)
SMILE = range(335, 350)
FPS = 15  # at which they are played


@pytest.fixture(scope="module")
def observed():
    """What was observed in the frames of `REST` and `SMILE`, by number."""
    with Settings.of().reader.observer() as observer, rtau.frames(SAMPLE_CLIP, start=9.5) as source:
        return {frame.number: observer.observe(frame) for frame in source if frame.number in (*REST, *SMILE)}


@pytest.fixture(scope="module")
def model(observed):
    """The default model as if it misread her: at rest her brows are lowered by 0.6, and all else is still."""
    default = rtau.Model.load()
    [head_group] = default.head_groups
    predictor = Predictor(default)
    scores = [predictor.predict(observed[number].faces[0].features[CURRENT_FEATURES.name]).scores for number in REST]
    resting = np.mean(scores, axis=0)[: len(AUS)]
    wanted = np.where(np.array(AUS) == "AU04", 0.6, np.minimum(resting, 0))
    return replace(default, head_groups=(replace(head_group, bias=head_group.bias + wanted - resting),))


@pytest.fixture
def player(observed):
    """Makes `Player`s, and closes them."""
    made = []

    def make(model, refit=True, wait=True):
        made.append(Player(observed, FrameQueue(prepare(Settings(model, refit=refit), wait_for_refit=wait))))
        return made[-1]

    yield make
    for player in made:
        player.queue.close()


class Player:
    """Shows observed frames to the queue again and again, as one video."""

    def __init__(self, observed, queue):
        self.queue = queue
        self._observed = observed
        self._step = 0

    def play(self, numbers, seconds, face_id=0, fresh=False):
        """The intensities of the last frame."""
        for count in range(round(seconds * FPS)):
            frame = self._observed[numbers[count % len(numbers)]]
            faces = [frame.faces[0]._replace(id=face_id, is_discontinuous=False)]
            [result] = self.queue.feed(
                frame._replace(clock_time=self._step / FPS, starts_afresh=fresh and count == 0, faces=faces)
            )
            self._step += 1
        return result.faces[0].aus


def test_a_resting_offset_goes(model, player):
    assert player(model, refit=False).play(REST, 4)["AU04"] > 0.4
    assert player(model).play(REST, 4)["AU04"] < 0.1


def test_a_smile_held_for_a_minute_neither_fades_nor_pushes_rest_out(model, player):
    smile = player(model, refit=False).play(SMILE, 60)
    refitting = player(model)
    refitting.play(REST, 4)
    held = refitting.play(SMILE, 60)
    assert refitting.queue.refit.model.card["refitted"] == {"from": model.hash}
    assert smile["AU12"] > 1
    assert held == pytest.approx(smile, abs=0.3)
    assert held["AU12"] > smile["AU12"] - 0.1
    assert refitting.play(REST, 1)["AU04"] < 0.1


def test_someone_who_smiles_from_the_start_is_left_as_they_are(player):
    default = rtau.Model.load()
    smile = player(default, refit=False).play(SMILE, 6)
    assert player(default).play(SMILE, 6) == pytest.approx(smile, abs=0.1)


def test_one_persons_refit_is_not_anothers(model, player):
    refitting = player(model)
    assert refitting.play(REST, 4)["AU04"] < 0.1
    assert refitting.play(REST, 1, face_id=1)["AU04"] > 0.4


@pytest.mark.parametrize(("face_id", "is_kept"), [(0, True), (1, False)])
def test_only_face_0_keeps_its_refit_in_another_video(model, player, face_id, is_kept):
    refitting = player(model)
    assert refitting.play(REST, 4, face_id)["AU04"] < 0.1
    assert (refitting.play(REST, 1, face_id, fresh=True)["AU04"] < 0.1) == is_kept


def test_a_refit_keeps_the_outputs_and_leaves_the_smile_and_the_mouth_actions_exactly(model, player, observed):
    refitting = player(model)
    refitting.play(REST, 4)
    refitted = refitting.queue.refit.model
    features = observed[SMILE[0]].faces[0].features[CURRENT_FEATURES.name]
    before, after = (dict(zip(p.names, p.predict(features).scores)) for p in map(Predictor, (model, refitted)))  # noqa: B905
    assert refitted.names == model.names
    assert all(after[name] == pytest.approx(before[name], abs=1e-4) for name in ("AU06", "AU12", "AU25", "AU18"))


class HeldFits:
    """Stands before the real fit, and keeps it waiting until `release` is set."""

    def __init__(self):
        self.started = threading.Event()
        self.release = threading.Event()
        self.frame_counts = []

    def __call__(self, frozen, chunks):
        self.frame_counts.append(sum(map(len, chunks)))
        self.started.set()
        assert self.release.wait(60)
        return refit_buffer.refit(frozen, chunks)


@pytest.fixture
def held_fits(player, monkeypatch):
    held = HeldFits()
    monkeypatch.setattr(live_refit, "refit", held)
    yield held
    held.release.set()


def test_a_live_frame_loop_neither_waits_for_a_refit_nor_piles_frames_up(model, player, held_fits, monkeypatch):
    monkeypatch.setattr(refit_buffer, "MAX_FRAMES", 150)
    refitting = player(model, wait=False)
    assert refitting.play(REST, 100)["AU04"] > 0.4
    held_fits.release.set()
    refitting.queue.flush()
    assert len(held_fits.frame_counts) == 2
    assert max(held_fits.frame_counts) <= 150
    assert refitting.play(REST, 1)["AU04"] < 0.1


def blas_thread_counts():
    """By library. One that was built without threads always has 1."""
    return {info["filepath"]: info["num_threads"] for info in threadpool_info() if info["user_api"] == "blas"}


def test_a_refit_leaves_the_programs_blas_threads_alone(model, player, held_fits):
    refitting = player(model, wait=False)
    with threadpool_limits(2, user_api="blas"):
        programs_own = blas_thread_counts()
        assert 2 in programs_own.values()
        refitting.play(REST, 4)
        assert held_fits.started.wait(60)
        assert blas_thread_counts() == programs_own
        held_fits.release.set()
        refitting.queue.flush()
        assert blas_thread_counts() == programs_own


@pytest.fixture(scope="module")
def resting_video(ffmpeg, tmp_path_factory):
    path = tmp_path_factory.mktemp("resting") / "rest.mkv"
    looped = "select='between(n,235,242)',loop=9:8,setpts=N/25/TB"
    ffmpeg("-i", SAMPLE_CLIP, "-vf", looped, "-r", 25, "-c:v", "ffv1", path)
    return path


@pytest.fixture(scope="module")
def refitted_table(model, resting_video):
    output = rtau.TableOutput(resting_video.with_name("table.csv"))
    return rtau.process(resting_video, model=model, refit=True, outputs=[output])


def test_a_file_is_corrected_from_its_first_frame(model, resting_video, refitted_table):
    assert refitted_table.AU04_r.max() < 0.1
    assert rtau.process(resting_video, model=model).AU04_r.median() > 0.3


def test_a_files_sidecar_records_the_refit(resting_video, refitted_table):
    sidecar = json.loads(resting_video.with_name("table.csv.meta.json").read_text())
    assert [(change["kind"], change["frame"]) for change in sidecar["changes"]] == [("refit", 1)]


def test_the_model_that_an_estimator_saves_reads_a_file_as_its_refit_does(
    model, resting_video, refitted_table, tmp_path
):
    with rtau.Estimator(model, refit=True) as estimator:
        for frame in rtau.frames(resting_video):
            estimator.update(frame.image, frame.time)
        estimator.flush()
        estimator.model.save(tmp_path / "adapted.npz")
    saved_table = rtau.process(resting_video, model=tmp_path / "adapted.npz")
    pd.testing.assert_frame_equal(refitted_table, saved_table, atol=0.002)


def test_talkers_are_read_closer_to_their_labels(data):
    """Two whom the model of version 1 never saw. The labels are model-labelled."""
    labels = pd.read_csv(data / "talk.csv")
    old_model = rtau.Model.load(Path(__file__).parents[1] / "data" / "default_v1.npz")

    def total_error(refit):
        total = 0.0
        for video in ("talk/grid03.mp4", "talk/grid04.mp4"):
            known = labels[labels.video == video].set_index("frame")[list(AUS)]
            table = rtau.process(data / video, model=old_model, refit=refit).set_index("frame")
            readings = table.loc[known.index, [f"{name}_r" for name in AUS]]
            total += np.abs(readings.to_numpy() - known.to_numpy()).mean()
        return total

    assert total_error(refit=True) < 0.9 * total_error(refit=False)


@pytest.mark.parametrize("is_live", [True, False])
def test_a_model_without_a_basis_cannot_be_refitted(model, resting_video, is_live):
    without_basis = replace(model, head_groups=(replace(model.head_groups[0], anchor=None),))
    with pytest.raises(rtau.SettingError, match="basis"):
        if is_live:
            rtau.Estimator(without_basis, refit=True)
        else:
            rtau.process(resting_video, model=without_basis, refit=True)


def test_a_refit_tracks_a_file_once_and_reads_as_it_does_without_room_for_that(clip, tracked_frames, monkeypatch):
    settings = {"refit": True, "include": "all", "neutral": "0-0.2", "end": 1.5}
    once = rtau.process(clip, **settings)
    frames_once = len(tracked_frames)
    monkeypatch.setattr(spool, "MAX_FREE_SPACE_SHARE", 0)
    twice = rtau.process(clip, **settings)
    assert len(tracked_frames) - frames_once == frames_once + len(once)
    pd.testing.assert_frame_equal(once, twice, check_exact=True)


@pytest.fixture
def tracked_frames(monkeypatch):
    numbers = []
    observe = Observer.observe

    def counting(self, frame, *arguments):
        numbers.append(frame.number)
        return observe(self, frame, *arguments)

    monkeypatch.setattr(Observer, "observe", counting)
    return numbers


def test_a_refit_still_warns_of_a_file_that_is_cut_off(resting_video, tmp_path, caplog):
    cut = tmp_path / "cut.mkv"
    cut.write_bytes(resting_video.read_bytes()[: resting_video.stat().st_size // 8])
    rtau.process(cut, refit=True)
    assert [record.notice.code for record in caplog.records] == ["video-cut-off"]
