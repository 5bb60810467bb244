"""Questions that put a cause forward: "Is X to blame for Y?", "Did X cause Y to rise?"."""

import re
from dataclasses import dataclass

from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.tagging import tagged
from agentgraph_lab.knowledge.reading.words import Term, Words, singular, split, squash

LONGEST_QUESTION = 500
_OPENING = r"\W*(?:is|are|was|were|did|does|do|has|have|had|could|can|might)\s+"
_BLAMED = (
    r"(?:(?:to blame|responsible|at fault)(?: for)?|behind"
    r"|(?:the|a) (?:root |main |likely )?(?:cause|reason|culprit|source)(?: of| for| behind)?"
    r"|caus(?:e|ed|ing)|driv(?:e|en|ing)|(?:lead|led|contributed?) to|ma[dk]e|explain)"
)
_OWED = r"(?:due to|because of|down to|(?:caused|driven|explained) by|(?:the|a) result of)"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_OPENING}(?P<effect>.+?) {_OWED} (?P<suspect>.+)",
        rf"{_OPENING}(?P<suspect>.+?) (?:be |been |have |really )*{_BLAMED}\b(?P<effect>.*)",
    )
]
_MONTH = "|".join(english.MONTH_NUMBERS)
_WHEN = re.compile(
    rf" (?:(?:in|on|during|since|over) )?(?:the )?(?:{_MONTH}|this|last|yesterday|q[1-4]"
    rf"|(?:19|20)\d\d|\d\d? (?:{_MONTH}))\b.*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Accusation:
    """`question` asks for the cause of the effect, and no longer names the `suspect`."""

    suspect: str
    question: str


def accusation(question: str) -> Accusation | None:
    text = " ".join(question.split())
    found = (form.match(text) for form in _FORMS if len(text) <= LONGEST_QUESTION)
    if (match := next(filter(None, found), None)) is None:
        return None
    suspect, effect = match["suspect"].rstrip("?.! "), match["effect"].rstrip("?.! ")
    if when := _WHEN.search(suspect):
        suspect, effect = suspect[: when.start()], effect + when[0]
    return Accusation(suspect, f"explain {effect.strip()}")


def suspects_in(text: str, asked: Asked) -> list[str]:
    """The metric and the values that the text names, in any table. Empty if it names neither."""
    metric, rest = _without_metric(text, asked)
    if not any(term.unknown or term.kind == "number" for term in split(rest)):
        return metric
    known = False
    for table in asked.schema.values():
        words = tagged(Reading(Words(), table, asked.replies, asked.query), rest).words
        values = [str(term.values[0][1]) for term in words if term.values]
        values += [term.text for term in words if _is_code(term, words)]
        # The "delays" of "Acme's delays" do not change who is meant, but another name would.
        if values and not any(term.unknown and not term.text.islower() for term in words):
            return [*metric, *values]
        known |= not any(term.unknown or term.kind == "number" for term in words)
    return metric if known else []


def _is_code(term: Term, words: Words) -> bool:
    return term.kind == "number" and bool(words.before(term).columns)


def _without_metric(text: str, asked: Asked) -> tuple[list[str], str]:
    """The metric with the longest name in the text, and the other words."""
    called = {
        singular(squash(word)): name
        for name, metric in asked.domain.metrics.items()
        for word in (*metric.synonyms, name)
    }
    tokens = list(re.finditer(r"[^\W_]+", text))
    spans = [(one.start(), other.end()) for at, one in enumerate(tokens) for other in tokens[at:]]
    for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
        if name := called.get(singular(squash(text[start:end]))):
            return [name], f"{text[:start]} {text[end:]}"
    return [], text
