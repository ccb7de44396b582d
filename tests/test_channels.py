import json

import pandas as pd
import pytest
from click.testing import CliRunner

import rtau
from rtau.channels import CHANNELS, OPTIONS, channel_of, parse_include
from rtau.cli import main
from rtau.results import AUS
from rtau.tables.reader import read_table


@pytest.fixture(scope="module")
def short(clip, ffmpeg, tmp_path_factory):
    path = tmp_path_factory.mktemp("channels") / "short.mp4"
    ffmpeg("-i", clip, "-frames:v", 6, path)
    return path


@pytest.mark.parametrize("given", ["hidden,sides", " Sides , HIDDEN,", ("sides", "hidden", "sides"), ["sides hidden"]])
def test_options_may_be_typed_in_several_ways(given):
    assert parse_include(given) == ("sides", "hidden")


@pytest.mark.parametrize("given", ["sides,wings", ["wings"], 3, True])
def test_an_unknown_option_is_refused_with_the_choices(given):
    with pytest.raises(rtau.SettingError, match=r"cannot include .*choose from sides, .*or all"):
        rtau.Estimator(include=given)


def test_each_column_belongs_to_one_channel():
    columns = [(column, channel) for channel in CHANNELS for column in channel.columns((*AUS, "grin"))]
    assert all(channel_of(column) is channel for column, channel in columns)
    assert channel_of("subject") is None


def test_sides_is_short_for_including_them(short):
    pd.testing.assert_frame_equal(rtau.process(short, sides=True), rtau.process(short, include="sides"))


def test_every_channel_reaches_the_table_its_reader_and_the_message_and_changes_no_default_column(short, tmp_path):
    table, plain = tmp_path / "all.csv", rtau.process(short)
    assert CliRunner().invoke(main, ["process", str(short), "-o", str(table), "--include", "all"]).exit_code == 0
    read = read_table(table)
    pd.testing.assert_frame_equal(read[plain.columns], plain)
    assert {column for channel in CHANNELS for column in channel.columns(AUS)} <= set(read)
    assert json.loads(table.with_suffix(".csv.meta.json").read_text())["settings"]["include"] == list(OPTIONS)
    said = CliRunner().invoke(main, ["live", str(short), "--no-window", "-o", "-", "--include", "all"]).stdout
    assert {channel.name for channel in CHANNELS} <= set(json.loads(said.splitlines()[0])["faces"][0])
