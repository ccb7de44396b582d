"""How Sphinx makes a site of the manual. `scripts/docs` runs it.

The site is laid out as the checkout is, from the README down, so that a link also works in the plain files.
"""

import shutil

from sphinx.application import Sphinx

import rtau

SECTIONS = {
    "Start": ["docs/install", "docs/action-units", "docs/glossary"],
    "Guides": [
        "docs/guides/first-reading",
        "docs/guides/control",
        "docs/guides/teach",
        "docs/guides/stimulus-study",
        "docs/guides/call",
        "docs/guides/check-and-adapt",
        "docs/guides/notebook",
        "docs/guides/openface",
    ],
    "Reference": [
        "docs/reference/commands",
        "docs/reference/python",
        "docs/python",
        "docs/table",
        "docs/events",
        "docs/streams",
        "docs/inputs",
        "docs/people",
        "docs/batch",
        "docs/studies",
        "docs/labels",
        "docs/training",
        "docs/dashboard",
        "docs/files",
    ],
    "Explanation": ["docs/method", "docs/accuracy", "docs/speed", "docs/privacy", "docs/architecture"],
    "The evidence": ["models/README", "models/LABELLING", "benchmarks/README", "benchmarks/papers/README"],
    "The project": ["CHANGELOG", "CONTRIBUTING"],
}

project = "rtau"
release = rtau.__version__
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/**", "models/**", "benchmarks/**"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_click"]
html_theme = "furo"
html_show_copyright = False
html_copy_source = False
myst_heading_anchors = 3
smartquotes = False  # it would turn the two hyphens of a flag into a dash

default_role = "literal"  # docstrings put code in single backticks
napoleon_use_ivar = True
autodoc_member_order = "bysource"
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
python_use_unqualified_type_names = True


def add_contents(app: Sphinx, page: str, source: list[str]) -> None:
    """Give the README the list of pages from which the sidebar is made. In the file itself it would be clutter."""
    if page == root_doc:
        for caption, pages in SECTIONS.items():
            source[0] += "\n".join(["\n```{toctree}", ":hidden:", f":caption: {caption}", *pages, "```\n"])


def is_left_out(app: Sphinx, kind: str, name: str, member: object, skip: bool, options: object) -> bool | None:
    """Keep from the reference the members that are marked as internal, and those that scikit-learn adds."""
    is_internal = (member.__doc__ or "").startswith("Internal")
    is_foreign = str(getattr(member, "__module__", "")).startswith("sklearn")
    return True if is_internal or is_foreign else None


def add_front_page(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        shutil.copy(app.outdir / f"{root_doc}.html", app.outdir / "index.html")


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_contents)
    app.connect("autodoc-skip-member", is_left_out)
    app.connect("build-finished", add_front_page)
