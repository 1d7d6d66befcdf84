"""Errors that a user can mend. Their text is a whole message, fit to show as it is."""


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
