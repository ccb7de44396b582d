"""The errors that rtau raises for a user's mistake. Each message is one line: what, where, and what to do."""


class RtauError(Exception):
    """Base of every error that names a cause the user can mend.

    Examples:
        >>> try:
        ...     table = rtau.process("missing.mp4")
        ... except rtau.RtauError as error:
        ...     print(error)
    """


class InputError(RtauError, ValueError):
    """A video, camera, image, label file or table cannot be used."""


class BaselineError(InputError):
    """The face that was given as the neutral is covered, or is not at rest."""


class ModelError(RtauError, ValueError):
    """A model or a neutral profile is damaged, too new, or does not fit."""


class OutputError(RtauError, OSError):
    """A file or a port cannot be written to."""


class SettingError(RtauError, ValueError):
    """An argument is out of range or contradicts another."""


class KeywordError(SettingError, TypeError):
    """A call was given a keyword that it does not have. Python's own error for that is a `TypeError`."""


class SetupError(RtauError, ImportError):
    """Something that rtau needs is not installed: an extra, or a system library."""
