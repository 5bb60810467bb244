"""Whether a question is about a change, and which way it says that the metric went."""

from typing import Literal

from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.words import Words

_UP = english.RISES | english.HIGH - {"many"}
_DOWN = english.FALLS | english.LOW
# Moves whose direction depends on what is measured.
JUDGED = english.among(
    """worse better slower faster improve improved improving worsen worsened worsening deteriorate
    deteriorated degraded"""
)


def asks_about_change(words: Words) -> bool:
    signs = english.CHANGES | english.INQUIRIES | english.JUDGEMENTS | english.VERSUS
    comparative = english.among("more fewer less higher lower yoy mom wow qoq")
    return words.has(signs | comparative) or any(words.scan("how come|back to normal"))


def read_premise(words: Words, against_plan: bool) -> Literal["up", "down"] | None:
    """The first word of direction decides. A denial, as in "did not grow", states none."""
    up = _UP | english.AHEAD_OF if against_plan else _UP
    down = _DOWN | english.SHORT_OF if against_plan else _DOWN
    for term in words:
        before, after = words.before(term, ("it", "that", "this")), words.after(term)
        if term.named or term.key not in up | down or before.key in ("break", "broken", "drill"):
            continue
        bounds = after.key in ("than", "to") and words.after(after).kind == "number"
        if (bounds and term.used) or (term.key == "behind" and not term.used):
            continue
        if term.key == "growth" and not words.has(english.INQUIRIES):
            # "What is the growth?" asks for a figure, which may be negative.
            continue
        if before.key in ("not", "slow", "slowed") or words.has(("didnt", "doesnt", "isnt")):
            return None
        return "up" if term.key in up else "down"
    return None


def is_about_now(words: Words) -> bool:
    """The present tense, as in "why is revenue down?", means the latest period."""
    return words.has(("is", "are", "has", "have", "now", "recently", "lately", "keep", "keeps"))


def skip_ranking(words: Words) -> None:
    """For a question that was not about a change, once the user has chosen one to explain."""
    words.take(r"(?:top|bottom|best|worst|list|rank)(?: \S*[0-9])?(?: NAME)?(?: by NAME)?")
