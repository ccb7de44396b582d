import numpy as np

from models.gather import COPIES, SEEN, gather
from models.rows import OUTPUTS, load_rows


def test_a_labelled_frame_and_its_copies_get_its_labels_and_a_finished_shard_is_kept(data, tmp_path):
    shard, labelled = tmp_path / "shard.npz", {("london/001_smiling.jpg", 1)}
    gather(data, labelled, ["london/001_smiling.jpg", "fairface/5.jpg"], shard)
    gather(data, labelled, ["no such video"], shard)
    rows = load_rows(data, [shard])
    assert rows.table.query("set == 'fairface'")[["kind", "fold"]].to_numpy().tolist() == [[SEEN, -1]]
    copies = rows.where("set == 'london'")
    assert set(rows.table.kind[copies]) == {SEEN, *COPIES["london"]}
    smile, hidden = (rows.targets[copies, OUTPUTS.index(name)] for name in ("AU12", "hidden_mouth"))
    assert (smile[hidden == 0] == 3).all()
    assert (hidden == 1).any()
    assert np.isnan(smile[hidden == 1]).all()
