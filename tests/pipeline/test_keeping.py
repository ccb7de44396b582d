"""What a run in Python leaves on disk, however its loop is left."""

from contextlib import suppress

import pytest
from click.testing import CliRunner
from pympi.Elan import Eaf

import rtau
from rtau.cli import main
from rtau.errors import OutputError
from rtau.tables.reader import read_table
from tests.events.acting import events_in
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
    assert len(table) >= 3
    assert table.attrs["finished"]
    with pytest.raises(OutputError, match=name):
        record([rtau.TableOutput(tmp_path / name)])
    assert read_table(tmp_path / name).equals(table)


@pytest.fixture
def record_live(pictures, monkeypatch, tmp_path):
    """Runs `rtau live -o s.csv` with further flags, in `tmp_path`."""
    Camera(monkeypatch, pictures["rest"])
    monkeypatch.chdir(tmp_path)
    return lambda *flags: CliRunner().invoke(main, ["live", "--no-window", "--duration", "0.2", "-o", "s.csv", *flags])


def test_a_second_live_command_is_refused(record_live):
    assert record_live().exit_code == 0
    refused = record_live()
    assert refused.exit_code == 1
    assert "--overwrite" in refused.stderr


def test_overwrite_replaces_only_what_it_names(record_live, tmp_path):
    assert record_live("--events").exit_code == 0
    assert record_live("--overwrite").exit_code == 0
    assert sorted(path.name for path in tmp_path.glob("*.csv")) == ["s.csv", "s.events.csv"]


@pytest.mark.slow
def test_elans_tiers_line_up_with_media_whose_sound_starts_first(clip, ffmpeg, tmp_path):
    late = tmp_path / "late.mp4"
    ffmpeg("-itsoffset", 2, "-i", clip, "-f", "lavfi", "-i", "sine=d=5", "-c:v", "copy", late)
    results = list(rtau.stream(late, outputs=[rtau.EventsOutput(tmp_path / "e.eaf")]))
    onsets = [event.time for event in events_in(results, "AU12") if event.kind == "onset"]
    annotations = Eaf(tmp_path / "e.eaf").get_annotation_data_for_tier("AU12")
    starts = sorted(start_ms / 1000 for start_ms, *_ in annotations)
    assert onsets
    assert starts == pytest.approx([onset + 2 for onset in onsets], abs=0.03)
