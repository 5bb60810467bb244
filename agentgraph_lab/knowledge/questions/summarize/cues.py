"""Tells a plain question from one about a change, by its words alone."""

from agentgraph_lab.knowledge.reading import intent, names
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.words import Words, either, split, squash

UNUSUAL = (
    r"(?:is|what|whats|anything|something)(?: \S+){0,2}? (?<!went )(?<!gone )"
    r"(?:wrong|unusual|odd|strange|weird|suspicious|abnormal|amiss|interesting"
    r"|off(?= \S*$| in| with))"
    r"|(?:stands?|sticks?|jumps?) out|anomal(?:y|ies|ous)|outliers?|imbalances?|discrepanc(?:y|ies)"
    r"|red flags?|hot ?spots?|concentrations?|irregularit(?:y|ies)|unusual patterns?"
    r"|(?:data )?quality (?:issues|problems)|data quality|(?<=any )(?:problems|issues)(?= with| in)"
)
DESCRIBE = (
    r"describe|(?:summary|descriptive|basic) (?:statistics|stats)|statistics|stats|overview"
    r"|profile(?= the| this| of)|tell me about|(?:what|whats)(?: is)? in(?= this| the| here)"
    r"|(?:what|which|how many) (?:columns|fields)|(?:date|time) (?:range|span)|what period"
    r"|missing (?:values|data)(?! for| in NAME)"
)
OPENERS = (
    r"how (?:many|much)|what (?:share|percent|percentage|proportion|fraction|values|%)|list|count"
    rf"|rank|who|which|{either(english.GREATEST | english.SMALLEST)}|summari[sz]e|summary"
)
_WEAK = (
    rf"{either(english.AGGREGATES | english.RATES)}|by|per|each|show|what|breakdown|distribution"
    r"|how long|when|find|give|display|(?:over|under|above|below|than) [0-9]\S*"
)
_INQUIRIES = english.INQUIRIES - english.among("going driver drivers")


def claim(asked: Asked) -> float:
    words = split(asked.question)
    words.take(r"(?<=break )down|(?<=broken )down|(?<=break \w\w )down|(?<=break that )down")
    words.take("different(?= NAME)")
    for hit in words.scan("signed up", spelled=True):
        hit.take()
    words.take(
        r"raised(?= the most| the fewest| by NAME| per)|(?<=make )up|(?<=makes )up|up(?= to [0-9])"
    )
    if not _sets_year_against_year(words):
        words.take(r"(?<=more )than|than(?= \S*[0-9]| an? | half)|(?<=other )than|jumps? out")
    compares = any(asked.params.get(key) is not None for key in ("baseline", "expected"))
    signs = english.CHANGES | _INQUIRIES | english.VERSUS | english.among("yoy mom wow qoq")
    said = {term.key for term in words.free()} & signs
    nouns = said & (
        intent.column_words(words, asked.schema) | intent.flag_words(words, asked.schema)
    )
    if compares or any(words.scan("how come")) or said - nouns - _own_words(asked, said):
        return 0.1
    if _has(split(asked.question), f"{UNUSUAL}|{DESCRIBE}"):
        return 0.55
    follows_other = asked.previous is not None and asked.previous.pattern != "summarize"
    if follows_other:
        return 0.55 if _has(words, OPENERS.replace("|who|which", "")) else 0.1
    judged = words.has(english.JUDGEMENTS - _proper(words) | english.PLANS)
    hinted = _has(words, _WEAK) or (nouns and not words.has(english.HIGH | english.LOW))
    return 0.55 if _has(words, OPENERS) or (hinted and not judged) else 0.1


def _sets_year_against_year(words: Words) -> bool:
    return _has(words, r"^(?:was|is|were|are) .*(?:19|20)\d\d .*than (?:19|20)\d\d(?= \?|$)")


def _proper(words: Words) -> set[str]:
    """A capital inside the sentence marks a name, as in "the Fall semester" or "Very Good"."""
    return {term.key for term in words[1:] if term.text.istitle()}


def _has(words: Words, pattern: str) -> bool:
    return any(words.scan(pattern, spelled=True))


def _own_words(asked: Asked, said: set[str]) -> set[str]:
    """Those that are the data's own, as a state 'Declined' or a column `reason` is."""
    words = split(asked.question)
    plain = _has(words, f"{OPENERS}|by|rate|excluding|except|without")
    if not said or not (plain or said <= _proper(words)):
        return set()
    columns = [column for table in asked.schema.values() for column in table.columns.values()]
    held = {squash(str(value)) for c in columns if c.type == "text" for value in c.values}
    held |= {part for column in columns for part in names.parts(column.name)}
    return held - {"why", "up", "down"}
