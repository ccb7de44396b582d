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

PEOPLE = ("ann", "bo", "cy")


@pytest.fixture(scope="module")
def corpus():
    """Three people, each the clear frames of the bundled clip with noise of their own, labelled for AU12 and AU25."""
    sample = read_labels(Path(__file__).parents[1] / "data" / "sample_labels.csv", SAMPLE_CLIP.parent)
    (whole,) = load_corpus(sample).clips
    kept = np.isin(whole.frames, sample.frames) | (whole.frames % 4 == 0) & ((whole.frames < 56) | (whole.frames > 240))
    frames, count, rng = whole.frames[kept], kept.sum(), np.random.default_rng(0)
    clips = tuple(
        replace(
            whole,
            video=Path(person),
            subjects=frozenset([person]),
            frames=np.arange(count) + 1,
            **{part: getattr(whole, part)[kept] for part in ("times", "changed", "conditions")},
            features=whole.features[kept] + np.float32(0.1) * whole.features.std(axis=0, dtype=np.float32) * noise,
        )
        for person, noise in zip(PEOPLE, rng.standard_normal((3, *whole.features[kept].shape), np.float32), strict=True)
    )
    places, subjects = np.searchsorted(frames, sample.frames), tuple(person for person in PEOPLE for _ in sample.frames)
    labels = replace(
        sample,
        names=("AU12", "AU25"),
        videos=tuple(map(Path, subjects)),
        frames=np.tile(places + 1, 3),
        subjects=subjects,
        lines=np.tile(sample.lines, 3),
        values=np.tile(sample.values[:, [sample.names.index("AU12"), sample.names.index("AU25")]], (3, 1)),
    )
    features = np.concatenate([clip.features[places] for clip in clips])
    return Corpus(labels, features, clips)


def relabelled(corpus, values):
    return replace(corpus, labels=replace(corpus.labels, values=values))


def test_subjects_are_dealt_to_folds_by_falling_row_count_and_then_by_name(corpus):
    labels = replace(corpus.labels, subjects=tuple("eeeddbbac"))
    assert subject_folds(labels, 2) == [{"e", "d", "c"}, {"b", "a"}]


def test_a_share_of_the_labels_is_drawn_the_same_way_each_time():
    few, more = draw_labels(1000, 0.06), draw_labels(1000, 0.5)
    assert len(set(few)) == 60
    assert set(few) < set(more)
    assert list(few) == list(draw_labels(1000, 0.06)) != list(draw_labels(1000, 0.06, seed=1))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_reads_a_subject_that_it_did_not_see(corpus, method):
    predicted = cross_predict(corpus, TrainingPlan(method, features="plain"), [{"bo"}])
    tested = np.array(corpus.labels.subjects) == "bo"
    assert np.isnan(predicted[~tested]).all()
    assert 0 <= predicted[tested].min() <= predicted[tested].max() <= 5
    assert min(map(pcc, corpus.labels.values[tested].T, predicted[tested].T)) > 0.8


def test_neither_the_labels_nor_the_video_of_a_test_subject_reach_training(corpus):
    tested, ann = np.array(corpus.labels.subjects) == "ann", corpus.clips[0]
    other_video = replace(ann, video=Path("more"), features=ann.features[::-1] * 3)
    changed = relabelled(corpus, np.where(tested[:, None], 5 - corpus.labels.values, corpus.labels.values))
    changed = replace(changed, clips=(*corpus.clips, other_video))
    before, after = (cross_predict(each, TrainingPlan(), [{"ann"}, {"bo"}]) for each in (corpus, changed))
    np.testing.assert_array_equal(before[tested], after[tested])
    assert np.nanmax(np.abs(before - after)) > 0.5  # they do reach the other fold


def test_a_label_share_changes_the_training_and_still_scores_every_frame(corpus):
    folds = subject_folds(corpus.labels, 3)
    errors = [
        np.abs(cross_predict(corpus, TrainingPlan("ridge"), folds, share) - corpus.labels.values) for share in (1, 0.2)
    ]
    assert errors[0].mean() < errors[1].mean() < 2


@pytest.mark.parametrize(("method", "others"), [("ridge", 2), ("svor", [1.9, 2.1] * 15)])
def test_an_output_that_is_constant_in_a_folds_training_is_predicted_to_be_so(corpus, method, others, caplog):
    values = corpus.labels.values.copy()
    values[15:, 0] = others
    predicted = cross_predict(relabelled(corpus, values), TrainingPlan(method), [{"ann"}])[:15]
    assert set(predicted[:, 0]) == {2}
    assert pcc(values[:15, 1], predicted[:, 1]) > 0.8
    assert "fold 1 are constant or too few for AU12;" in caplog.text


def test_a_fold_with_nothing_to_learn_is_refused(corpus):
    values = corpus.labels.values.copy()
    values[15:] = 0
    with pytest.raises(InputError, match="fold 1 are constant or too few for AU12, AU25"):
        cross_predict(relabelled(corpus, values), TrainingPlan(), [{"ann"}])
