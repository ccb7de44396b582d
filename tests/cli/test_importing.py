from click.testing import CliRunner

from rtau.cli.importing import command
from rtau.datasets.importers.kinds import KINDS


def test_import_writes_a_label_file_and_says_what_it_holds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p1_talk.csv").write_text("frame, success, AU12_r\n1, 1, 2.50\n2, 1, 3.00\n")
    (tmp_path / "p1_talk.mp4").touch()
    result = CliRunner().invoke(command, ["OpenFace", "p1_talk.csv", "-o", "out/labels.csv", "--subject", "(.*)_"])
    assert result.exit_code == 0
    assert result.output.split()[2:] == ["frames", "2", "subjects", "1", "labels", "AU12"]
    rows = (tmp_path / "out/labels.csv").read_text().splitlines()
    assert rows == ["video,frame,subject,AU12", "../p1_talk.mp4,1,p1,2.5", "../p1_talk.mp4,2,p1,3"]


def test_the_help_names_every_kind():
    assert set(KINDS) <= set(CliRunner().invoke(command, ["--help"]).output.replace(",", " ").replace(".", " ").split())
