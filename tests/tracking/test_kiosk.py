"""One stranger after another: nobody may get an earlier visitor's id."""

import cv2
import pandas as pd
import pytest

from benchmarks.identity import at_kiosk, kiosk_run
from rtau.tracking.observer import Observer
from tests.tracking.scenes import EMPTY_TILE, half_covered, ids, play

between_visitors = pytest.mark.parametrize("empty_between", [True, False], ids=["empty picture", "cut"])


def visits(images, empty_between):
    with Observer() as observer:
        return pd.DataFrame(kiosk_run(observer, images, empty_between))


@between_visitors
def test_strangers_get_ids_of_their_own(sitters, empty_between):
    run = visits([at_kiosk(sitter.neutral, 224) for sitter in sitters], empty_between)
    assert run.read.all()
    assert not run.inherited.any()


@pytest.mark.parametrize(("earlier_visitors", "face_id"), [(1, 0), (6, 6)])
def test_a_weak_match_is_a_return_only_where_few_have_come_before(estimator, sitters, earlier_visitors, face_id):
    queue = [[sitter.neutral] for sitter in sitters[:earlier_visitors]]
    *_, back = play(estimator, *queue, [EMPTY_TILE], 3, [half_covered(sitters[0].smiling)] * 4)
    assert ids(back) == {face_id}


@pytest.mark.parametrize("last", range(6))
def test_a_covered_stranger_at_a_cut_does_not_keep_the_last_visitors_id(estimator, sitters, last):
    queue = [[sitter.neutral] for sitter in sitters[last + 1 :] + sitters[:last]]
    *_, after = play(estimator, *queue, [half_covered(sitters[last].neutral)] * 2)
    assert ids(after) == {5}


@pytest.mark.slow
def test_visitors_who_come_back_after_all_the_others_keep_their_ids(estimator, sitters):
    scenes = []
    for tile in [sitter.neutral for sitter in sitters] + [sitter.smiling for sitter in sitters]:
        scenes += [[tile] * 4 + [EMPTY_TILE], 3]
    assert [ids(visit) for visit in play(estimator, *scenes)] == [{face_id} for face_id in range(6)] * 2


@pytest.mark.slow
@between_visitors
def test_at_most_three_in_a_hundred_everyday_strangers_get_an_earlier_id(data, empty_between):
    names = pd.read_csv(data / "fairface-check.csv").video[:70]
    run = visits((at_kiosk(cv2.imread(str(data / name)), 224) for name in names), empty_between)
    assert run.read.sum() >= 68
    assert run.inherited.sum() <= 2


@pytest.mark.slow
def test_cuts_are_still_noticed_when_every_frame_shows_another_stranger(estimator, data):
    names = pd.read_csv(data / "fairface-check.csv").video[:70]
    images = [at_kiosk(cv2.imread(str(data / name)), 224) for name in names]
    results = [estimator.update(image, 3 * number) for number, image in enumerate(images)]
    latest = [result for result in results[-30:] if result.faces]
    assert len(ids(latest)) >= len(latest) - 1 > 20
