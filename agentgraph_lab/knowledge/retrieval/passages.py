"""A workspace's documents, cut into passages that can be read alone."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

# About what the local model reads of one text.
MAX_CHARACTERS = 700


@dataclass(frozen=True)
class Passage:
    file: str
    heading: str
    text: str

    @property
    def name(self) -> str:
        return f"{self.file}: {self.heading}" if self.heading else self.file


def passages(documents: Mapping[str, str]) -> list[Passage]:
    return [
        Passage(file, heading, piece)
        for file, document in documents.items()
        for heading, body in _sections(document)
        for piece in _pieces(body)
    ]


def _sections(document: str) -> Iterator[tuple[str, str]]:
    heading, fenced = "", False
    lines: list[str] = []
    for line in document.splitlines():
        fenced ^= line.lstrip().startswith(("```", "~~~"))
        if not fenced and re.match(r"#{1,6}\s", line):
            yield heading, "\n".join(lines)
            heading, lines = line.strip("# \t"), []
        else:
            lines.append(line)
    yield heading, "\n".join(lines)


def _pieces(body: str) -> Iterator[str]:
    """Whole paragraphs where they fit, else whole sentences."""
    piece = ""
    for paragraph in re.split(r"\n\s*\n", body):
        fits = len(paragraph) <= MAX_CHARACTERS
        sentences = [paragraph] if fits else re.split(r"(?<=[.!?])\s+|(?<=[。？\uff01])", paragraph)
        for part in (p for sentence in sentences for p in textwrap.wrap(sentence, MAX_CHARACTERS)):
            if piece and len(piece) + len(part) >= MAX_CHARACTERS:
                yield piece
                piece = ""
            piece = f"{piece} {part}".strip()
    if piece:
        yield piece
