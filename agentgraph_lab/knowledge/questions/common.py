"""What the readers of graph, fund, incident and service questions do alike."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from agentgraph_lab.chain import Goal, Question
from agentgraph_lab.knowledge.questions import summarize
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.asked import Asked

NUMBER_WORDS = {
    word: number
    for words in (english.COUNTS, "一二三四五六七八九十")
    for number, word in enumerate(words, start=1)
} | {"两": 2}


def params_before(asked: Asked, pattern: str) -> Mapping[str, Any]:
    """Those of the goal that is followed up, if it was of this pattern."""
    return asked.previous.params if asked.previous and asked.previous.pattern == pattern else {}


def as_summary(asked: Asked) -> Goal | Question:
    """For a question that turns out to be about the rows of a table."""
    return summarize.read(replace(asked, pattern="summarize", previous=None))


def blanked(text: str, start: int, end: int) -> str:
    """With what has been read taken out, and all else in its place."""
    return text[:start] + " " * (end - start) + text[end:]
