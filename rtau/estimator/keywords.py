"""What makes a public call take the settings as keywords, and from a file.

Three kinds of reader must see those keywords. A type checker reads `**options: Unpack[Options]`. An editor's Jedi
follows `**options` into `Settings.of`, so the call must pass them on in just that way. `help` reads the signature that
`takes_settings` makes.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

from rtau.errors import KeywordError
from rtau.estimator.config import read_config
from rtau.estimator.settings import Options, Settings, suggest_setting

Call = TypeVar("Call", bound=Callable[..., Any])


def takes_settings(call: Call) -> Call:
    """Decorate a call that has the arguments `config` and `**options`.

    It gets the file's settings for all that its caller leaves out, and never a keyword that is no setting.
    """
    signature = _with_settings(inspect.signature(call))
    name = call.__qualname__.removesuffix(".__init__")

    @functools.wraps(call)
    def checked_call(*arguments: Any, **keywords: Any) -> Any:
        for keyword in keywords:
            if keyword not in signature.parameters:
                advice = suggest_setting(keyword, signature.parameters.keys() - {"self"})
                raise KeywordError(f"rtau.{name} has no setting `{keyword}`; {advice}")
        if keywords.get("config") is not None:
            given = signature.bind(*arguments, **keywords).arguments
            keywords |= {key: value for key, value in read_config(keywords["config"]).items() if key not in given}
        return call(*arguments, **keywords)

    vars(checked_call)["__signature__"] = signature
    return cast(Call, checked_call)


def _with_settings(signature: inspect.Signature) -> inspect.Signature:
    """The signature with each of the `Options` in place of `**options`."""
    *own, _ = signature.parameters.values()
    settings = inspect.signature(Settings.of).parameters
    return signature.replace(parameters=[*own, *(settings[name] for name in Options.__annotations__)])
