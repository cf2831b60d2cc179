"""What npuscope raises and warns of. Messages name the file, the cause and the remedy."""


class Error(Exception):
    """The base of everything that npuscope raises."""


class UsageError(Error, ValueError):
    """An argument or a setting is wrong."""


class InputError(Error):
    """Nothing could be read."""


class OutputError(Error, OSError):
    """A result could not be written."""


class InterruptError(Error):
    """Ctrl-C ended a command of the main thread, and with it this one."""


class LossWarning(UserWarning):
    """There is a result, but part of the input was lost or could not be compared."""
