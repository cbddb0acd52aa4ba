"""Exceptions for invalid user input."""


class InputError(ValueError):
    """Invalid user input. The message names the cause and is safe to show to the user."""


class ContentError(InputError):
    """An invalid mapping, model or hook file."""
