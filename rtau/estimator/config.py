"""A user's settings in a TOML file. Its keys are the arguments of `Estimator`."""

import tomllib
from pathlib import Path
from typing import Any

from rtau.adaptation.neutral import parse_seconds
from rtau.errors import InputError, SettingError
from rtau.estimator.settings import suggest_setting
from rtau.files import PathLike
from rtau.files.spreadsheets import UTF_8, quoted

MAX_CONFIG_BYTES = 2**20

_TEXT = ((str,), "text in quotes")
_NUMBER = ((int, float), "a number without quotes")
_SWITCH = ((bool,), "true or false, without quotes")
_KINDS: dict[str, tuple[tuple[type, ...], str]] = {  # each key's types, and how to say them
    "model": _TEXT,
    "neutral": ((str, list), "text in quotes"),
    "include": ((str, list), 'a list such as ["pointer", "speech"]'),
    "sides": _SWITCH,
    "triggers": ((str, list, dict), 'a list such as ["brows: AU02 > 2"]'),
    "smooth_ms": _NUMBER,
    "lag_ms": _NUMBER,
    "max_faces": _NUMBER,
    "refit": _SWITCH,
    "mirrored": _SWITCH,
    "roi": ((list,), "a list such as [0, 0, 320, 480]"),
    "fov": _NUMBER,
    "people": ((dict, list), 'a table such as { Ann = "left" }'),
    "pointer_gain": _NUMBER,
}


def read_config(path: PathLike) -> dict[str, Any]:
    """The settings in a file, as arguments for `Settings.of`. Its paths start from its own folder.

    Raises:
        InputError: the file cannot be read, or is not TOML.
        SettingError: it has a key that is no setting, or a value of the wrong kind.
    """
    path = Path(path).expanduser()
    values = _read_toml(path)
    for key, value in values.items():
        _check_entry(path, key, value)
    if isinstance(values.get("triggers"), dict):
        values["triggers"] = [f"{name}: {text}" for name, text in values["triggers"].items()]
    if "model" in values:
        values["model"] = _path_from(path, "model", values["model"])
    if isinstance(values.get("neutral"), str) and parse_seconds(values["neutral"]) is None:
        values["neutral"] = _path_from(path, "neutral", values["neutral"])
    return values


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise InputError(f"{path} is past the limit of {MAX_CONFIG_BYTES // 2**20} MB for a file of settings")
        return tomllib.loads(path.read_text(encoding=UTF_8))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        advice = "text needs straight quotes, and paths forward slashes"
        raise InputError(f"{path} is not TOML: {error}; {advice}") from None


def _check_entry(path: Path, key: str, value: object) -> None:
    if key not in _KINDS:
        raise SettingError(f"{path}: there is no setting {quoted(key)}; {suggest_setting(key, _KINDS)}")
    types, expected = _KINDS[key]
    if type(value) not in types:  # not isinstance, to which true is a number
        raise SettingError(f"{path}: {key} is {value!r:.60}, but it must be {expected}")
    misplaced = [name for name in value if name in _KINDS] if isinstance(value, dict) else []
    if misplaced:
        raise SettingError(f"{path}: {misplaced[0]} stands under [{key}], so it is part of that; move it above")


def _path_from(config: Path, key: str, typed: str) -> Path:
    if not typed.isprintable():  # as the \n of "models\new.npz" is not
        raise SettingError(f"{config}: {key} is {quoted(typed)}; write the path with forward slashes")
    return config.parent / Path(typed).expanduser()
