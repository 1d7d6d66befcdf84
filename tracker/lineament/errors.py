"""Errors that a user can mend. Their text is a whole message, fit to show as it is."""

import errno


class LineamentError(Exception):
    """The base of every error that Lineament raises on purpose."""


class InputError(LineamentError, ValueError):
    """An argument, a dataset or a recipe is not usable."""


class SourceError(LineamentError):
    """A camera, video or image cannot be read."""


class ModelError(LineamentError):
    """A model is missing or damaged."""


class DeviceError(LineamentError):
    """The device that was asked for cannot be used."""


class OutputError(LineamentError):
    """A recording, table or stream cannot be written."""


class StandardOutputError(OutputError):
    """Standard output takes no more, from this source or any other."""

    def __init__(self, cause: OSError) -> None:
        super().__init__(f"Cannot write to standard output: {cause.strerror}.")
        self.reader_left = cause.errno in (errno.EPIPE, errno.EINVAL)  # the second is Windows's
        """The other end of a pipe has had enough, as `head` does. That is no fault."""


def message_of(error: Exception) -> str:
    """What to tell the user about any error, be it one that nobody foresaw."""
    if isinstance(error, LineamentError):
        return str(error)
    return f"Lineament met an unexpected error: {type(error).__name__}: {error}"
