"""The one exception that callers are meant to catch."""


class TckError(Exception):
    """Something the user can fix. The message is one line: what is wrong, where, and what to do."""


def first_line(error: BaseException) -> str:
    """A library's complaint, cut down to fit inside one of our messages."""
    text = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return text.splitlines()[0][:200].rstrip(".")
