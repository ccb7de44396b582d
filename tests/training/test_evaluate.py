"""Training and scoring in folds by subject."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rtau.assets import SAMPLE_CLIP
from rtau.datasets.labels import read_labels
from rtau.errors import InputError
from rtau.learn.methods import METHODS
from rtau.learn.metrics import pcc
from rtau.training.corpus import Corpus, load_corpus
from rtau.training.evaluate import cross_predict, draw_labels, subject_folds
from rtau.training.train import TrainingPlan

pytestmark = pytest.mark.slow

PEOPLE = ("ann", "bo", "cy")
OUTPUTS = ("AU12", "AU25")


@pytest.fixture(scope="module")
def corpus():
    """Three people, each the clear frames of the bundled clip with noise of their own, labelled for AU12 and AU25."""
    sample = read_labels(Path(__file__).parents[1] / "data" / "sample_labels.csv", SAMPLE_CLIP.parent)
    (whole,) = load_corpus(sample).clips
    is_uncovered = (whole.frames < 56) | (whole.frames > 240)
    is_kept = np.isin(whole.frames, sample.frames) | (is_uncovered & (whole.frames % 4 == 0))
    rng = np.random.default_rng(0)
    clips = tuple(noisy_copy(whole, is_kept, person, rng) for person in PEOPLE)

    positions = np.searchsorted(whole.frames[is_kept], sample.frames)
    subjects = tuple(np.repeat(PEOPLE, len(sample)).tolist())
    columns = [sample.names.index(name) for name in OUTPUTS]
    labels = replace(
        sample,
        names=OUTPUTS,
        videos=tuple(map(Path, subjects)),
        frames=np.tile(positions + 1, len(PEOPLE)),
        subjects=subjects,
        lines=np.tile(sample.lines, len(PEOPLE)),
        values=np.tile(sample.values[:, columns], (len(PEOPLE), 1)),
    )
    features = np.concatenate([clip.features[positions] for clip in clips])
    return Corpus(labels, features, clips)


def noisy_copy(clip, is_kept, person, rng):
    """Some frames of a clip as another person's video."""
    features = clip.features[is_kept]
    noise_scale = np.float32(0.1) * clip.features.std(axis=0, dtype=np.float32)
    return replace(
        clip,
        video=Path(person),
        subjects=frozenset([person]),
        frames=np.arange(len(features)) + 1,
        times=clip.times[is_kept],
        changed=clip.changed[is_kept],
        conditions=clip.conditions[is_kept],
        features=features + noise_scale * rng.standard_normal(features.shape, np.float32),
    )


def relabelled(corpus, values):
    return replace(corpus, labels=replace(corpus.labels, values=values))


def test_subjects_are_dealt_to_folds_by_falling_row_count_and_then_by_name(corpus):
    labels = replace(corpus.labels, subjects=tuple("eeeddbbac"))
    assert subject_folds(labels, 2) == [{"e", "d", "c"}, {"b", "a"}]


def test_a_larger_share_of_the_labels_holds_every_smaller_one():
    few = set(draw_labels(1000, 0.06))
    assert len(few) == 60
    assert few < set(draw_labels(1000, 0.5))


def test_the_seed_decides_which_labels_are_drawn():
    assert list(draw_labels(1000, 0.06)) == list(draw_labels(1000, 0.06))
    assert list(draw_labels(1000, 0.06)) != list(draw_labels(1000, 0.06, seed=1))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_reads_a_subject_that_it_did_not_see(corpus, method):
    predicted = cross_predict(corpus, TrainingPlan(method, features="plain"), [{"bo"}])
    tested = np.array(corpus.labels.subjects) == "bo"
    assert np.isnan(predicted[~tested]).all()
    assert 0 <= predicted[tested].min() <= predicted[tested].max() <= 5
    assert min(map(pcc, corpus.labels.values[tested].T, predicted[tested].T)) > 0.8


def test_neither_the_labels_nor_the_video_of_a_test_subject_reach_training(corpus):
    tested = np.array(corpus.labels.subjects) == "ann"
    ann = corpus.clips[0]
    other_video = replace(ann, video=Path("more"), features=ann.features[::-1] * 3)
    changed = relabelled(corpus, np.where(tested[:, None], 5 - corpus.labels.values, corpus.labels.values))
    changed = replace(changed, clips=(*corpus.clips, other_video))
    folds = [{"ann"}, {"bo"}]
    before = cross_predict(corpus, TrainingPlan(), folds)
    after = cross_predict(changed, TrainingPlan(), folds)
    np.testing.assert_array_equal(before[tested], after[tested])
    assert np.nanmax(np.abs(before - after)) > 0.5  # they do reach the other fold


def test_a_label_share_changes_the_training_and_still_scores_every_frame(corpus):
    folds = subject_folds(corpus.labels, 3)

    def error(share):
        predicted = cross_predict(corpus, TrainingPlan("ridge"), folds, share)
        return np.abs(predicted - corpus.labels.values).mean()

    assert error(1) < error(0.2) < 2


@pytest.mark.parametrize(("method", "others"), [("ridge", 2), ("svor", [1.9, 2.1] * 15)])
def test_an_output_that_is_constant_in_a_folds_training_is_predicted_to_be_so(corpus, method, others, caplog):
    values = corpus.labels.values.copy()
    values[15:, 0] = others
    predicted = cross_predict(relabelled(corpus, values), TrainingPlan(method), [{"ann"}])[:15]
    assert set(predicted[:, 0]) == {2}
    assert pcc(values[:15, 1], predicted[:, 1]) > 0.8
    assert "fold 1" in caplog.text
    assert "AU12" in caplog.text
    assert "AU25" not in caplog.text


def test_a_fold_with_nothing_to_learn_is_refused(corpus):
    values = corpus.labels.values.copy()
    values[15:] = 0
    with pytest.raises(InputError, match=r"fold 1 .* AU12, AU25"):
        cross_predict(relabelled(corpus, values), TrainingPlan(), [{"ann"}])
