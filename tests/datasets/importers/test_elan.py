import pytest
from pympi.Elan import Eaf, to_string

from rtau.errors import InputError


@pytest.fixture
def annotate(write, video):
    def annotate(tiers, link="../clips/a b.mp4", origin=None):
        document = Eaf()
        document.add_linked_file("file:///D:/study/a%20b.mp4", link, "video/mp4", origin)
        for tier, annotations in tiers.items():
            document.add_tier(tier)
            for annotation in annotations:
                document.add_annotation(tier, *annotation)
        write({"coded/one.eaf": to_string(document), "clips/a b.mp4": video})

    return annotate


def by_frame(rows):
    assert {(video, subject) for video, _, subject in rows} == {("clips/a b.mp4", "")}
    return {frame: values for (_, frame, _), values in rows.items()}


def test_annotations_label_frames_by_the_videos_own_clock(annotate, imported):
    annotate({"AU 12": [(100, 600, "c"), (600, 650, "1,5")]})
    assert by_frame(imported("elan", "coded/one.eaf")) == {2: {"AU12": 3}, 3: {"AU12": 3}, 4: {"AU12": 1.5}}


def test_an_annotation_between_two_frames_labels_the_one_on_the_screen(annotate, imported):
    annotate({"AU12": [(100, 300, "3")], "puff_r": [(300, 310, "5")]})
    assert by_frame(imported("elan")) == {2: {"AU12": 3}, 3: {"AU12": 3, "puff": 5}}


def test_a_tier_that_names_no_label_is_ignored_with_a_warning(annotate, imported, caplog):
    annotate({"AU12": [(0, 100, "2")], "speech": [(0, 9, "hi")]})
    assert by_frame(imported("elan")) == {1: {"AU12": 2}}
    [warning] = caplog.messages
    assert "'speech'" in warning
    assert "default" not in warning  # the empty tier that ELAN starts a file with


def test_fill_zero_labels_the_gaps_but_not_what_could_not_be_scored(annotate, imported):
    annotate({"AU12": [(100, 200, "2"), (600, 700, "9")]})
    got = by_frame(imported("elan", fill_zero=True))
    assert got == {1: {"AU12": 0}, 2: {"AU12": 2}, 3: {"AU12": 0}, 5: {"AU12": 0}}


def test_the_medias_offset_moves_the_annotations(annotate, imported):
    annotate({"AU12": [(0, 100, "2")]}, origin="600")
    assert by_frame(imported("elan")) == {4: {"AU12": 2}}


def test_annotations_count_from_the_sound_if_that_starts_first(annotate, imported, folder, ffmpeg):
    annotate({"AU12": [(0, 1000, "5"), (2100, 2150, "2")]})
    video = folder / "clips" / "a b.mp4"
    early = video.rename(folder.parent / "early.mp4")
    ffmpeg("-itsoffset", 2, "-i", early, "-f", "lavfi", "-i", "sine=d=3", "-c:v", "copy", video)
    assert by_frame(imported("elan")) == {2: {"AU12": 2}}


def test_a_video_that_has_moved_is_found_by_its_name(annotate, imported):
    annotate({"AU12": [(0, 100, "2")]}, link=None)
    assert by_frame(imported("elan")) == {1: {"AU12": 2}}


@pytest.mark.parametrize(
    ("tiers", "message"),
    [
        ({"AU12": [(100, 200, "strong")]}, "0.100 s: AU12.*'strong'"),
        ({"AU12": [(5000, 6000, "1")]}, "5.000 s: AU12.*a b.mp4"),
        ({"AU12": [(0, 200, "1")], "au12": [(100, 200, "2")]}, "0.100 s: AU12.* 2.* 1"),
        ({"AU12_L": [(0, 100, "4")], "AU12_R": [(0, 100, "0")]}, "'AU12_R'"),
        ({"smile": [(0, 100, "1")]}, "one.eaf .*pain_r"),
    ],
)
def test_a_bad_annotation_is_named_by_its_time(annotate, imported, tiers, message):
    annotate(tiers)
    with pytest.raises(InputError, match=message):
        imported("elan")


def test_a_file_that_is_not_elans_gets_one_line(write, imported):
    write({"one.eaf": "<html>"})
    with pytest.raises(InputError, match=r"one\.eaf .*ELAN"):
        imported("elan")
