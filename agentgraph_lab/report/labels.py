"""Text cut to fit a picture."""

from unicodedata import east_asian_width

# These share their letter widths, so what fits on one machine fits on another.
FONT = "Helvetica, Arial, Liberation Sans, sans-serif"


def width(text: str) -> int:
    """In Latin letters; a Chinese character takes the room of two."""
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def wrapped(text: str, columns: int, lines: int) -> list[str]:
    """At most `lines` lines, ending in an ellipsis if that is not all.

    Control characters become spaces, since XML cannot hold them.
    """
    rest = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    found: list[str] = []
    while width(rest) > columns and len(found) < lines - 1:
        head = _head(rest, columns)
        space = rest.rfind(" ", 0, len(head) + 1)
        found.append(rest[:space] if space > 0 else head)
        rest = rest[len(found[-1]) :].lstrip()
    return [*found, rest if width(rest) <= columns else f"{_head(rest, columns - 1).rstrip()}…"]


def _head(text: str, columns: int) -> str:
    head = text[:columns]
    while width(head) > columns:
        head = head[:-1]
    return head
