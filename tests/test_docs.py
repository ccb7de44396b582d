"""The manual's examples print what it shows, its figures are the model's, and its site has all that is public."""

import json
import re
import subprocess
import sys

import click
import pytest

import rtau
from rtau.cli import main
from rtau.results import AU_NAMES, MOUTH_NAMES
from tests.manual import GUIDES, PAGES, ROOT, examples, run_examples

NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
JITTER = 0.25  # another processor rounds differently, and the tracker turns that into slightly other readings

needs_posix_shell = pytest.mark.skipif(sys.platform == "win32", reason="the examples are written for a POSIX shell")


def text_of(name):
    return (ROOT / name).read_text(encoding="utf-8")


def check_examples(page, folder):
    for example, printed in run_examples(page, folder):
        if example.shown:
            assert NUMBER.sub("0", printed).split() == NUMBER.sub("0", example.shown).split(), printed
            shown_numbers = [float(number) for number in NUMBER.findall(example.shown)]
            assert [float(number) for number in NUMBER.findall(printed)] == pytest.approx(shown_numbers, abs=JITTER)


@pytest.mark.slow
@needs_posix_shell
@pytest.mark.timeout(600)
def test_the_guides_can_be_followed_one_after_another_in_one_folder(tmp_path):
    assert set(GUIDES) == set(ROOT.glob("docs/guides/*.md"))
    for guide in GUIDES:
        check_examples(guide, tmp_path)


@pytest.mark.slow
@needs_posix_shell
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if page not in GUIDES and not all(example.excuse for example in examples(page))],
    ids=lambda page: page.name,
)
def test_another_pages_examples_run_in_order_and_print_what_it_shows(page, tmp_path):
    check_examples(page, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_that_a_page_names_has_the_flags_that_it_is_given(page):
    for name, rest in re.findall(r"(?m)(?:^|&& |`)rtau (\w+)([^\n#&`]*)", page.read_text(encoding="utf-8")):
        command = main.get_command(None, name)
        if command:  # or else it is a sentence that begins with rtau
            flags = {"--help", *(flag for option in command.params for flag in option.opts)}
            assert set(re.findall(r"(?<= )--?[a-z][a-z-]*", rest)) <= flags, f"rtau {name}{rest}"


@pytest.mark.parametrize(("au", "name"), (AU_NAMES | MOUTH_NAMES).items())
def test_each_au_is_shown_with_the_figures_of_the_model_card(au, name):
    photographs, video = re.search(rf"(?m)^{au} {name} +(\S+) +(\S+)$", text_of("models/README.md")).groups()
    entry = rf"\*\*{au}, {name}\.\*\* .* Photographs {photographs}, video {video}\..*\n\n!\[.*/levels/{au}\.jpg\)"
    assert re.search(entry, text_of("docs/action-units.md"))


def test_the_citation_and_the_changelog_are_of_this_release():
    assert f"\nversion: {rtau.__version__}\n" in text_of("CITATION.cff")
    assert re.search(r"(?m)^## (.*)", text_of("CHANGELOG.md"))[1] == rtau.__version__


@pytest.mark.slow
def test_the_site_builds_without_a_broken_link_and_has_every_public_name_and_flag(tmp_path):
    build = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", "--conf-dir", "docs", ".", tmp_path]
    built = subprocess.run(build, cwd=ROOT, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr

    search_index = (tmp_path / "searchindex.js").read_text(encoding="utf-8")
    objects = json.loads(search_index.removeprefix("Search.setIndex(").removesuffix(")"))["objects"]
    found = {owner: {entry[-1] for entry in entries} for owner, entries in objects.items()}
    assert {name for name in rtau.__all__ if not name.startswith("_")} - found["rtau"] == set()
    assert "update" in found["rtau.Estimator"]
    assert "feed" not in found["rtau.Estimator"]
    for name in main.list_commands(None):
        options = [option for option in main.get_command(None, name).params if isinstance(option, click.Option)]
        assert {flag for option in options for flag in option.opts} - found[f"rtau-{name}"] == set()
