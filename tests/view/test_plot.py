import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import same_color

from rtau.errors import InputError
from rtau.view.plot import GREY, LANE_FILL, plot_table, save_plot
from rtau.view.style import face_colour
from rtau.view.timeline import BINS


def table(count=100, **columns):
    frames = np.arange(count)
    plain = {"frame": frames + 1, "face_id": 0, "timestamp": frames / 10, "confidence": 0.9, "success": 1}
    return pd.DataFrame({**plain, "AU12_r": 2.0, **columns})


def plotted(rows):
    return plot_table(rows, "t.csv", ["AU12"]).axes[0]


def pieces(axes, colour=None):
    """The unbroken pieces of AU12's line in this colour, each as rows of time and intensity."""
    (line,) = [line for line in axes.lines if same_color(line.get_color(), colour or face_colour(0))]
    points = line.get_xydata()[: len(line.get_xydata()) // 2] * (1, 5 / LANE_FILL)
    parts = np.split(points, np.flatnonzero(np.isnan(points[:, 1])))
    drawn = [part[np.isfinite(part[:, 1])] for part in parts]
    return [piece for piece in drawn if len(piece)]


def extents(axes, colour=None):
    return [tuple(piece[[0, -1], 0].round(3)) for piece in pieces(axes, colour)]


def test_rows_are_drawn_in_order_of_time():
    rows = table(AU12_r=np.linspace(0, 5, 100))
    (piece,) = pieces(plotted(rows.sample(frac=1, random_state=0)))
    assert piece == pytest.approx(rows[["timestamp", "AU12_r"]].to_numpy())


def test_a_lost_face_and_missing_frames_are_gaps_but_one_dropped_frame_is_not():
    rows = table().drop([10, *range(60, 70)])
    rows.loc[30, ["success", "AU12_r"]] = 0, np.nan
    assert extents(plotted(rows)) == [(0, 2.9), (3.1, 5.9), (7, 9.9)]


def test_a_doubtful_stretch_is_grey_and_shaded():
    rows = table()
    rows.loc[40:49, "confidence"] = 0.3
    axes = plotted(rows)
    assert extents(axes) == [(0, 3.9), (5, 9.9)]
    assert extents(axes, GREY) == [(3.9, 5)]
    assert axes.collections[-1].get_paths()[0].get_extents().intervalx == pytest.approx([3.95, 4.95])
    assert [text.get_text() for text in axes.get_legend().texts] == ["doubtful"]


def test_a_hidden_part_greys_only_its_own_lanes():
    rows = table(confidence=0.1, hidden_brows=1, hidden_eyes=0, hidden_mouth=0)
    rows.loc[40:49, "hidden_mouth"] = 1
    assert extents(plotted(rows)) == [(0, 3.9), (5, 9.9)]


def test_each_face_has_its_own_line_and_gaps():
    axes = plotted(pd.concat([table(), table(face_id=1, AU12_r=4.0).drop(50)]))
    assert extents(axes) == [(0, 9.9)]
    assert extents(axes, face_colour(1)) == [(0, 4.9), (5.1, 9.9)]
    assert pieces(axes, face_colour(1))[0][:, 1] == pytest.approx(4)
    assert [text.get_text() for text in axes.get_legend().texts] == ["face 0", "face 1"]


def test_an_hour_is_thinned_without_losing_a_blink_or_a_gap():
    rows = table(108_000, timestamp=np.arange(108_000) / 30).drop(range(54_000, 55_800))
    rows.loc[1234, "AU12_r"] = 5
    axes = plotted(rows)
    assert sum(map(len, pieces(axes))) <= 2 * BINS
    assert pieces(axes)[0][:, 1].max() == pytest.approx(5)
    assert np.ravel(extents(axes)) == pytest.approx([0, 30, 31, 60], abs=0.05)
    assert axes.get_xlabel() == "minutes"


def test_images_are_named_points():
    axes = plotted(table(3, frame=1, timestamp=0.0, source=["b.png", "a.png", "c.png"], AU12_r=[1.0, 2, 3]))
    assert np.array(pieces(axes)) == pytest.approx(np.array([[[1, 1]], [[2, 2]], [[3, 3]]]))
    assert [text.get_text() for text in axes.get_xticklabels()] == ["b.png", "a.png", "c.png"]
    assert len(axes.lines[-1].get_markevery()) == 6


def test_openfaces_images_lie_in_the_order_of_their_frames():
    axes = plotted(table(3, timestamp=0.0, AU12_r=[1.0, 2, 3]))
    assert pieces(axes)[0] == pytest.approx(np.array([[1, 1], [2, 2], [3, 3]]))
    assert axes.get_xlabel() == "frames"


def test_a_row_that_is_repeated_is_drawn_once():
    assert len(pieces(plotted(pd.concat([table(), table()])))[0]) == 100


def test_the_recordings_of_a_study_follow_one_another():
    axes = plotted(pd.concat([table(video="a.mp4", subject="p"), table(video="b.mp4", subject="p", AU12_r=4.0)]))
    first, second = pieces(axes)
    assert first[-1, 0] < second[0, 0]
    assert second[:, 1] == pytest.approx(4)
    assert [text.get_text() for text in axes.get_xticklabels()] == ["a.mp4", "b.mp4"]


def test_recordings_that_were_joined_without_names_are_refused():
    with pytest.raises(InputError, match="two different rows for frame 1 "):
        plotted(pd.concat([table(), table(AU12_r=4.0)]))


@pytest.mark.filterwarnings("error")
def test_one_row_gives_a_point():
    assert extents(plotted(table(1))) == [(0, 0)]


@pytest.mark.filterwarnings("error")
def test_a_table_without_a_face_gives_empty_lanes_and_says_so():
    assert "no face" in plotted(table(success=0, AU12_r=np.nan)).get_title("left")


@pytest.mark.parametrize(
    ("asked", "shown", "left_out"),
    [((), ["AU12", "pose_Tz (mm)", "eye_contact"], ["jawOpen", "x_0"]), (["shapes,X_0"], ["jawOpen", "X_0"], ["AU12"])],
)
def test_gaze_and_position_are_drawn_unasked_and_other_channels_by_name(tmp_path, asked, shown, left_out):
    rows = table(pose_Tz=600.0, eye_contact=0.5, jawOpen=0.2, x_0=1.0, X_0=2.0)
    save_plot(rows, "t.csv", tmp_path / "p.svg", asked)
    drawing = (tmp_path / "p.svg").read_text()
    assert all(f"<!-- {name}" in drawing for name in shown)
    assert not any(f"<!-- {name}" in drawing for name in left_out)
