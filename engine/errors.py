"""The one kind of error that is meant for users to read."""


class GlassnetError(ValueError):
    """Bad input or an unusable file. The message names the cause, in plain text on one line."""


def describe(error: BaseException) -> str:
    """Any error as one line for a user."""
    if isinstance(error, GlassnetError):
        text = str(error)
    elif isinstance(error, MemoryError):
        text = "There is not enough memory. Use a smaller network or batch."
    elif isinstance(error, OSError) and error.strerror:
        text = f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    else:
        text = f"Unexpected {type(error).__name__}: {error}"
    return " ".join(text.split())
