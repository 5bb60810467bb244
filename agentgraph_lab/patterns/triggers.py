"""How well a question fits a pattern's trigger. Only words count, so the choice is repeatable."""

import re

from agentgraph_lab.chain.pattern import Pattern
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.chinese.asking import in_english
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.words import Term, root
from agentgraph_lab.knowledge.retrieval.lexical import character_pairs, is_unspaced, words

# Words that only ask for a pattern by its name.
_SUMMONS = frozenset(map(root, ("run", "use", "pattern")))
_GRAMMAR = (
    english.ARTICLES
    | english.PREPOSITIONS
    | english.INQUIRIES
    | english.CHANGES
    | english.among("what which who how show list give tell me us get got each per one some given")
)


def wordings(pattern: Pattern) -> list[str]:
    """Each sentence or line of the trigger."""
    parts = re.split(r"[\n;；。？]|[?.!](?:\s|$)", pattern.trigger)
    return [part.strip() for part in parts if part.strip()]


def as_read(pattern: Pattern, asked: Asked) -> list[str]:
    """The wordings in English, where the question itself was translated."""
    return [in_english(text, asked) if asked.typed else text for text in wordings(pattern)]


def units(text: str) -> set[str]:
    """Roots of words, and pairs of characters where there are no spaces."""
    found: set[str] = set()
    for word in words(text):
        found |= character_pairs(word) if is_unspaced(word) else {root(word)}
    return found


def is_named(pattern: Pattern, question: str) -> bool:
    """A name of one word may be in a question by chance."""
    name = units(pattern.name)
    return len(name) > 1 and name <= units(question)


def fit(wording: str, question: str) -> float:
    """The share of the wording's telling words that the question has."""
    telling = [w for w in words(wording) if w not in english.FILLER and not _dates(w)]
    wanted = units(" ".join(telling))
    return len(wanted & units(question)) / len(wanted) if wanted else 0.0


def says_all(wording: Reading, question: str, parameters: set[str]) -> bool:
    """Whether the question has each word of the wording that does not stand for a parameter.

    A query that someone wrote for "big web orders" does not answer a question about orders.
    """
    said = units(question)

    def is_missing(term: Term) -> bool:
        if term.kind in ("symbol", "date") or is_parameter(term, wording, parameters):
            return False
        if not term.named and (term.key in _GRAMMAR or _dates(term.key)):
            return False
        return not any(spelling <= said for spelling in _spellings(term))

    return any(_spellings(term) for term in wording.words) and not any(
        is_missing(term) for term in wording.words if _spellings(term)
    )


def is_parameter(term: Term, reading: Reading, parameters: set[str]) -> bool:
    """Whether the term is a metric, dimension or value that the pattern's steps take."""
    if term.values:
        return any(bool({"where", name} & parameters) for name, _ in term.values)
    if term.label or any(reading.table.columns[name].role == "measure" for name in term.columns):
        return "metric" in parameters
    return bool(term.columns) and bool({"dimensions", *term.columns} & parameters)


def _spellings(term: Term) -> list[set[str]]:
    names = (term.text, term.label, *term.columns[:1], *(str(value) for _, value in term.values))
    return [spelling for name in names if (spelling := units(name))]


def with_meanings(reading: Reading, question: str) -> str:
    """The question, and the names that its synonyms stand for."""
    names = [name for term in reading.words for name in (term.label, *term.columns)]
    values = [str(value) for term in reading.words for _, value in term.values]
    return " ".join([question, *names, *values])


def own_terms(pattern: Pattern, reading: Reading, asked: Asked) -> list[Term]:
    """The question's terms that only repeat the pattern's name or trigger. Dates never do."""
    known = units(" ".join([pattern.name, pattern.trigger, *as_read(pattern, asked)])) | _SUMMONS

    def repeats(term: Term) -> bool:
        if term.kind == "date" or (not term.named and _dates(term.key)):
            return False
        return any(spelling <= known for spelling in _spellings(term))

    return [term for term in reading.words.free() if repeats(term)]


def _dates(word: str) -> bool:
    return word in english.CALENDAR or bool(re.fullmatch(r"(19|20)\d\d|[qh]\d", word))
