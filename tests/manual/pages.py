"""The manual's pages, as fenced blocks, links and anchors."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md"))]


@dataclass(frozen=True)
class Block:
    """`info` is all that follows the opening fence."""

    place: str
    info: str
    text: str


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


@cache
def _tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(text_of(page))


def _inline(page):
    return [child for token in _tokens(page) for child in token.children or []]


def blocks(page):
    """An indented block counts too. It has no language, so it cannot pass for tested."""
    found = [token for token in _tokens(page) if token.type in ("fence", "code_block")]
    return [Block(f"{page}:{token.map[0] + 1}", token.info, token.content) for token in found]


def links(page):
    targets = [token.attrs.get("href") or token.attrs.get("src") for token in _inline(page)]
    return list(filter(None, targets))


def code_on(page):
    spans = [token.content for token in _inline(page) if token.type == "code_inline"]
    return " ".join([*spans, *(block.text for block in blocks(page))])


def pattern_pages():
    """The page of each built-in pattern, by its name."""
    rows = re.findall(r"(?m)^\| \[`([\w-]+)`\]\(([\w-]+\.md)\)", text_of("docs/patterns.md"))
    return {name: f"docs/{file}" for name, file in rows}


def anchors(page):
    """As GitHub makes them from the headings."""
    tokens, seen, found = _tokens(page), Counter(), set()
    for opening, heading in pairwise(tokens):
        if opening.type == "heading_open":
            words = "".join(child.content for child in heading.children)
            slug = re.sub(r"[^\w\- ]", "", words.lower()).replace(" ", "-")
            found.add(f"{slug}-{seen[slug]}" if seen[slug] else slug)
            seen[slug] += 1
    return found
