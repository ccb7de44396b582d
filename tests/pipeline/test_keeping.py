"""What a run in Python leaves on disk, however its loop is left."""

from contextlib import suppress

import pytest
from click.testing import CliRunner
from pympi.Elan import Eaf

import rtau
from rtau.cli import main
from rtau.errors import OutputError
from rtau.tables.reader import read_table
from tests.rig import Camera


def breaking(outputs):
    for count, _ in enumerate(rtau.stream(0, outputs=outputs)):
        if count == 2:
            break


def interrupted(outputs):
    results = rtau.stream(0, outputs=outputs)
    for _ in range(3):
        next(results)
    with suppress(KeyboardInterrupt):
        results.throw(KeyboardInterrupt)


def leaving_a_runner(outputs):
    with rtau.Runner(0, outputs=outputs) as runner:
        for count, _ in enumerate(runner):
            if count == 2:
                break


@pytest.mark.parametrize(
    ("record", "name"), [(breaking, "s.csv"), (interrupted, "s.parquet"), (leaving_a_runner, "s.jsonl")]
)
def test_leaving_a_cameras_loop_finishes_its_table_which_is_then_never_replaced(
    pictures, monkeypatch, tmp_path, record, name
):
    Camera(monkeypatch, pictures["rest"])
    record([rtau.TableOutput(tmp_path / name)])
    table = read_table(tmp_path / name)
    assert len(table) >= 3 and table.attrs["finished"]
    with pytest.raises(OutputError, match=f"{name} holds a live recording"):
        record([rtau.TableOutput(tmp_path / name)])
    assert read_table(tmp_path / name).equals(table)


def test_a_second_live_command_is_refused_and_overwrite_replaces_only_what_it_names(pictures, monkeypatch, tmp_path):
    def live(*flags):
        return CliRunner().invoke(main, ["live", "--no-window", "--duration", "0.2", "-o", "s.csv", *flags])

    Camera(monkeypatch, pictures["rest"])
    monkeypatch.chdir(tmp_path)
    assert live("--events").exit_code == 0
    assert "s.csv holds a live recording" in live().stderr
    assert "Wrote s.csv" in live("--overwrite").stderr
    assert sorted(path.name for path in tmp_path.glob("*.csv")) == ["s.csv", "s.events.csv"]


def test_elans_tiers_line_up_with_media_whose_sound_starts_first(clip, ffmpeg, tmp_path):
    late = tmp_path / "late.mp4"
    ffmpeg("-itsoffset", 2, "-i", clip, "-f", "lavfi", "-i", "sine=d=5", "-c:v", "copy", late)
    results = list(rtau.stream(late, outputs=[rtau.EventsOutput(tmp_path / "e.eaf")]))
    onsets = [e.time for result in results for e in result.events if (e.name, e.kind) == ("AU12", "onset")]
    starts = [start / 1000 for start, *_ in Eaf(tmp_path / "e.eaf").get_annotation_data_for_tier("AU12")]
    assert onsets and sorted(starts) == pytest.approx([onset + 2 for onset in onsets], abs=0.03)
