"""Whether a question is about a change, and which way it says that the metric went."""

from itertools import pairwise
from typing import Literal

from agentgraph_lab.knowledge.reading import names
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.words import Words, singular, squash
from agentgraph_lab.knowledge.schema import Schema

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


def column_words(words: Words, schema: Schema) -> set[str]:
    """The nouns that end a column's name, as "shift", "causes" and "exit reason" may."""
    columns = {singular(squash(name)) for table in schema.values() for name in table.columns}
    # In "did demand shift?" the verb comes last, or before its period.
    doing = any(words.scan("^(?:how )?(?:did|does|do|has|have)|what (?:causes|changes)"))
    led = english.ARTICLES | english.PREPOSITIONS | english.among("by per each which")
    pairs = {b.key for a, b in pairwise(words) if singular(a.key + b.key) in columns}
    return pairs | {
        term.key
        for term in words
        if singular(term.key) in columns and term.key not in ("why", "up", "down")
        if not term.key.endswith("ed")
        if not doing or any(t.key in led for t in words[: words.index(term)][-2:])
    }


def flag_words(words: Words, schema: Schema) -> set[str]:
    """Words for a move that say what befell a row: "crash rate", "show dropped calls"."""
    columns = (column for table in schema.values() for column in table.columns.values())
    flags = [column.name for column in columns if names.true_value(column) is not None]
    return {
        term.key
        for term in words
        if any(names.shares_root(term.key, flag) for flag in flags)
        if words.before(words.before(term)).key == "likely"
        or words.after(term).key == "rate"
        or (term.key.endswith("ed") and singular(words.after(term).key) in english.ROW_NOUNS)
    }


def is_a_choice(words: Words) -> bool:
    """As "was it higher in May or June?" and "did it rise or fall?" are."""
    graded = words.has(_UP | _DOWN | JUDGED | english.COMPARATIVES)
    return graded and words.has(("or",)) and not words.has(english.INQUIRIES)


def read_premise(words: Words, against_plan: bool) -> Literal["up", "down"] | None:
    """The first word of direction decides. A denial, as in "did not grow", states none."""
    if is_a_choice(words):
        return None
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
