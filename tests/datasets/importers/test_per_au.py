import pytest

from rtau.errors import InputError

LEFT = "Videos_LeftCamera/LeftVideoSN001_comp.avi"
RIGHT = "Video_RightCamera/RightVideoSN002_Comp.avi"


@pytest.fixture
def disfa(write, ffmpeg, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "color=s=32x32:r=20:d=0.1", tmp_path / "two.avi")
    write(dict.fromkeys([LEFT, RIGHT, RIGHT.replace("2", "1")], (tmp_path / "two.avi").read_bytes()))


def test_disfa_joins_each_subjects_files_and_prefers_the_left_camera(disfa, write, imported):
    write(
        {
            "ActionUnit_Labels/SN001/SN001_au1.txt": "1,0\r\n2,3\r\n",
            "ActionUnit_Labels/SN001/SN001_au12.txt": "1,5\r\n2,4\r\n",
            "ActionUnit_Labels/SN002/SN002_au12.txt": "1,2\r\n",
        }
    )
    assert imported("disfa") == {
        (LEFT, 1, "SN001"): {"AU01": 0, "AU12": 5},
        (LEFT, 2, "SN001"): {"AU01": 3, "AU12": 4},
        (RIGHT, 1, "SN002"): {"AU12": 2},
    }


def test_disfa_labels_past_the_end_of_a_video_are_left_out_with_a_warning(disfa, write, imported, caplog):
    write({"SN001_au1.txt": "1,0\n2,3\n3,3\n"})
    assert [frame for _, frame, _ in imported("disfa")] == [1, 2]
    [warning] = caplog.records
    assert warning.args[1:] == (2, 3)  # the last frame, and the last label


@pytest.mark.parametrize(("row", "message"), [("0,1", "frame.* 0"), ("2,6", "AU01.* 6"), ("1,2", "AU01.* 2.* 0")])
def test_a_bad_line_is_named(disfa, write, imported, row, message):
    write({"SN001_au1.txt": f"1,0\n{row}\n"})
    with pytest.raises(InputError, match=f"SN001_au1.txt line 2: .*{message}"):
        imported("disfa")


def test_bp4d_finds_images_by_number_and_reads_nine_as_unlabelled(write, imported, caplog):
    write(dict.fromkeys(["train/F001/T1/0099.jpg", "train/F001/T1/0100.jpg", "train/M009/T1/099.jpg"], ""))
    write(
        {
            "AU_INT/AU06/F001_T1_AU06.csv": "99,1\n100,9\n101,2\n",
            "AU_INT/AU12/F001_T1_AU12.csv": "99,0\n100,4\n101,2\n",
            "AU_INT/AU12/M09_T1_AU12.csv": "99,3\n",
            "AU_OCC/F001_T1.csv": "0,1,2\n99,1,1\n",
        }
    )
    assert imported("bp4d") == {
        ("train/F001/T1/0099.jpg", 1, "F001"): {"AU06": 1, "AU12": 0},
        ("train/F001/T1/0100.jpg", 1, "F001"): {"AU12": 4},
        ("train/M009/T1/099.jpg", 1, "M009"): {"AU12": 3},
    }
    [warning] = caplog.messages
    assert warning.count("F001/T1/101") == 1


def test_two_images_for_one_frame_need_a_choice(write, imported, folder):
    write({"full/F001/T1/1.jpg": "", "crops/F001/T1/1.jpg": "", "F001_T1_AU06.csv": "1,2\n"})
    with pytest.raises(InputError, match=r"crops.*full.* --media"):
        imported("bp4d")
    assert list(imported("bp4d", media=folder / "full")) == [("full/F001/T1/1.jpg", 1, "F001")]
