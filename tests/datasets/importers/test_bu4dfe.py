import pytest

from rtau.errors import InputError


@pytest.fixture(autouse=True)
def images(write):
    write({f"F001/Happy/{number:03}.{suffix}": "" for number in range(7) for suffix in ("jpg", "wrl")})


def happiness(levels):
    return {(f"F001/Happy/{number:03}.jpg", 1, "F001"): {"happiness": level} for number, level in levels.items()}


def test_without_key_frames_the_middle_is_the_apex_and_a_warning_says_so(imported, caplog):
    assert imported("bu4dfe") == happiness({0: 0, 3: 5, 6: 0})
    assert "--key-frames" in caplog.text


def test_key_frames_are_the_images_own_numbers(write, imported, folder, caplog):
    write({"marks.csv": "subject;expression;onset;apex;offset\nf001;Happy;0;4;\n"})
    assert imported("bu4dfe", key_frames=folder / "marks.csv") == happiness({0: 0, 4: 5})
    assert not caplog.text


@pytest.mark.parametrize(("row", "message"), [("F001,Happy,0,7", "apex.* 7"), ("F002,Happy,0,4", "F002/Happy")])
def test_a_mark_without_an_image_names_its_line(write, imported, folder, row, message):
    write({"marks.csv": f"subject,expression,onset,apex\n{row}\n"})
    with pytest.raises(InputError, match=f"marks.csv line 2: .*{message}"):
        imported("bu4dfe", key_frames=folder / "marks.csv")
