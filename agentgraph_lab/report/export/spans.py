"""Cutting and rewording prose that is held as spans."""

from agentgraph_lab.report.prose import Span


def text_of(spans: list[Span]) -> str:
    return "".join(span["text"] for span in spans)


def between(spans: list[Span], start: int, end: int) -> list[Span]:
    kept: list[Span] = []
    offset = 0
    for span in spans:
        if text := span["text"][max(start - offset, 0) : max(end - offset, 0)]:
            kept.append({**span, "text": text})
        offset += len(span["text"])
    return kept


def replaced(spans: list[Span], old: str, new: str) -> list[Span]:
    """The old words may begin and end inside a span, and their figures go with them."""
    start = text_of(spans).find(old)
    if start < 0:
        return spans
    end, offset = start + len(old), 0
    kept: list[Span] = []
    for span in spans:
        text = span["text"]
        if offset + len(text) <= start or offset >= end:
            kept.append(span)
        else:
            opening = text[: start - offset] + new if offset <= start else ""
            kept.append({"text": opening + text[end - offset :]})
        offset += len(text)
    return kept
