"""The stages of optional channels. Including NAME imports NAME.py, if there is one, and calls its `stage(settings)`."""

from importlib import import_module
from importlib.util import find_spec

from rtau.channels import OPTIONS
from rtau.estimator.settings import Settings
from rtau.estimator.stage import Stage


def optional_stages(settings: Settings) -> list[Stage]:
    modules = [f"{__name__}.{option}" for option in OPTIONS if option in (*settings.include, *settings.needed)]
    return [import_module(module).stage(settings) for module in modules if find_spec(module)]
