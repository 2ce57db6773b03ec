"""Users' text on a terminal, which would obey any control characters in it."""


def printable(text: str) -> str:
    """The text, with each character that is not printable written as its escape."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
