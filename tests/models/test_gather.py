import numpy as np
import pytest

import rtau
from models.figures import Figures
from models.gather import COPIES, SEEN, gather
from models.rows import OUTPUTS, load_rows


@pytest.fixture(scope="module")
def rows(data, tmp_path_factory):
    """Of a labelled smile, and of a photograph that is not copied."""
    shard = tmp_path_factory.mktemp("gather") / "shard.npz"
    gather(data, {("london/001_smiling.jpg", 1)}, ["london/001_smiling.jpg", "fairface/5.jpg"], shard)
    return load_rows(data, [shard])


def test_a_finished_shard_is_kept(tmp_path):
    shard = tmp_path / "shard.npz"
    shard.write_text("finished")
    gather(tmp_path, set(), ["no such video"], shard)
    assert shard.read_text() == "finished"


@pytest.mark.slow
def test_a_photograph_that_is_not_trained_on_has_no_copies_and_no_fold(rows):
    assert rows.table.query("set == 'fairface'")[["kind", "fold"]].to_numpy().tolist() == [[SEEN, -1]]


@pytest.mark.slow
def test_a_labelled_frame_gets_every_kind_of_copy(rows):
    assert set(rows.table.query("set == 'london'").kind) == {SEEN, *COPIES["london"]}


@pytest.mark.slow
def test_a_copy_keeps_its_labels_unless_the_part_is_hidden(rows):
    targets = rows.targets[rows.where("set == 'london'")]
    smile = targets[:, OUTPUTS.index("AU12")]
    hidden = targets[:, OUTPUTS.index("hidden_mouth")]
    assert (smile[hidden == 0] == 3).all()
    assert (hidden == 1).any()
    assert np.isnan(smile[hidden == 1]).all()


@pytest.mark.slow
def test_the_cards_figures_can_judge_the_gathered_faces(data, rows):
    photograph = rows.where("set == 'fairface'")
    figures = Figures(data, rows, rtau.Model.load(), held_out={})
    with rtau.Estimator() as estimator:
        [face] = estimator.update(next(iter(rtau.frames(data / "fairface/5.jpg"))).image).faces
    assert figures._is_doubted(photograph).tolist() == [face.doubt is not None]
