"""Finding a font for each letter, so that a name in any script can be drawn."""

import logging
from functools import cache
from importlib.util import find_spec
from pathlib import Path

log = logging.getLogger(__name__)

_UNUSUAL_STYLES = ("bold", "black", "italic", "oblique", "light", "thin", "serif", "mono")


@cache
def main_font() -> str:
    """The file of DejaVu Sans, which Matplotlib carries. Importing Matplotlib to ask for it would slow the start."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    return str(Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf")


@cache
def font_for(letter: str) -> str:
    """The file of a font that has `letter`: the main font if it can, or else one of the system's."""
    if letter.isascii() or has_letter(main_font(), letter):
        return main_font()
    for font_file in _system_fonts():
        if has_letter(font_file, letter):
            return font_file
    _warn_once_of_missing_letters()
    return main_font()


def has_letter(font_file: str, letter: str) -> bool:
    """Whether the font can draw `letter` at any size. A font that cannot be opened has no letters."""
    from matplotlib.ft2font import FT2Font

    try:
        font = FT2Font(font_file)
    except (OSError, RuntimeError):
        return False
    return font.scalable and font.get_char_index(ord(letter)) != 0


@cache
def _system_fonts() -> list[str]:
    """The files of the installed fonts, with upright ones of normal weight first."""
    from matplotlib.font_manager import findSystemFonts

    # A last-resort font has every letter, but only as a box.
    font_files = [font_file for font_file in findSystemFonts() if "lastresort" not in font_file.lower()]
    return sorted(font_files, key=lambda font_file: (_count_unusual_styles(font_file), font_file))


def _count_unusual_styles(font_file: str) -> int:
    name = Path(font_file).name.lower()
    return sum(style in name for style in _UNUSUAL_STYLES)


@cache
def _warn_once_of_missing_letters() -> None:
    log.warning("a name has letters that no installed font has, so they are drawn as boxes; install a Noto font")
