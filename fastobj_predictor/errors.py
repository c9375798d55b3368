"""The one exception that stands for a user's mistake."""


class InputError(ValueError):
    """A bad file, message or setting. Its text is one line that names the cause."""
