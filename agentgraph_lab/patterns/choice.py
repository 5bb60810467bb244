"""Which pattern a question calls for."""

from dataclasses import replace

from agentgraph_lab.chain import Goal, Question
from agentgraph_lab.chain.pattern import Pattern
from agentgraph_lab.knowledge.questions import READERS
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.patterns.library import find_pattern, library

# A follow-up stays with its pattern unless another has a surer claim than this.
FOLLOW_UP = 0.45


def read_question(asked: Asked) -> Goal | Question:
    """With the pattern that was named, or else the one that fits best."""
    pattern = find_pattern(asked.pattern, asked.domain) if asked.pattern else _best(asked)
    params = {**pattern.defaults, **asked.params}
    return READERS[pattern.reader or ""].read(replace(asked, pattern=pattern.name, params=params))


def _best(asked: Asked) -> Pattern:
    def claim(pattern: Pattern) -> float:
        followed = asked.previous is not None and asked.previous.pattern == pattern.name
        own = 0 if pattern.defaults else READERS[pattern.reader or ""].claim(asked)
        return max(own, FOLLOW_UP * followed)

    return max(library(asked.domain).values(), key=claim)
