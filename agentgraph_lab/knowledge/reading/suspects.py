"""Questions that put a cause forward: "Is X to blame for Y?", "Did X cause Y to rise?"."""

import re
from dataclasses import dataclass

from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.chinese.asking import Translator, in_english
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.tagging import tagged
from agentgraph_lab.knowledge.reading.words import Term, Words, singular, split, squash

LONGEST_QUESTION = 500
_OPENING = r"\W*(?:is|are|was|were|did|does|do|has|have|had|could|can|might)\s+"
_BLAMED = (
    r"(?:(?:to blame|responsible|at fault)(?: for)?|behind(?! (?:on|in|schedule)\b)"
    r"|(?:the|a) (?:root |main |likely )?(?:cause|reason|culprit|source)(?: of| for| behind)?"
    r"|caus(?:e|ed|ing)|driv(?:e|en|ing)|(?:lead|led|contributed?) to|ma[dk]e|explain)"
)
_OWED = r"(?:due to|because of|(?:caused|driven|explained) by|(?:the|a) result of)"
_FORMS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_OPENING}(?P<effect>.+?) {_OWED} (?P<suspect>.+)",
        rf"{_OPENING}(?P<effect>.+?) (?:just |only |simply )?"
        r"(?P<suspect>seasonal(?:ity)?|normal for \w+ time of (?:the )?year)",
        rf"(?:why|what)\b(?P<effect>.+?)[?,;.] (?:is|was|could) it (?:be )?(?:{_OWED} )?"
        r"(?P<suspect>.+)",
        rf"{_OPENING}(?P<suspect>.+?) (?:be |been |have |really )*{_BLAMED}\b(?P<effect>.*)",
    )
]
_YES_OR_NO = re.compile("吗$|是否|是不是")
_IS, _BRINGS = "(?:是不是|是否是|是否|是)", "(?:导致|造成|引起|引发)"
_CHINESE_FORMS = [
    re.compile(f"{form}[吗呢]?")
    for form in (
        f"(?P<effect>.*?){_IS}(?:因为|由于|由)?(?P<suspect>.+?){_BRINGS}的",
        f"(?P<when>.*?){_IS}(?:因为|由于)?(?P<suspect>[^是否不].*?){_BRINGS}了?(?P<effect>.+?)",
        f"(?P<suspect>.+?){_IS}?{_BRINGS}了?(?P<effect>.+?)(?:的原因)?",
        f"(?P<effect>.*?){_IS}(?:因为|由于)(?P<suspect>.+?)",
        f"(?P<suspect>.+?){_IS}(?P<effect>.*?)的?(?:根本原因|原因|根因)",
    )
]
_MONTH = "|".join(english.MONTH_NUMBERS)
_WHEN = re.compile(
    rf" (?:(?:in|on|during|since|over) )?(?:the )?(?:{_MONTH}|this|last|yesterday|q[1-4]"
    rf"|(?:19|20)\d\d|\d\d? (?:{_MONTH}))\b.*",
    re.IGNORECASE,
)
_WHOSE = re.compile(
    rf"(?:in )?((?:{_MONTH})(?: \d{{4}})?|(?:this|last) \w+)(?:['’]s)? ", re.IGNORECASE
)


@dataclass(frozen=True)
class Accusation:
    """The words for the cause that is put forward, and for its effect."""

    suspect: str
    effect: str

    def in_english(self, asked: Asked) -> tuple[str, str]:
        """The suspect, and a question about the effect that no longer names it."""
        suspect, question = self.suspect, f"explain {self.effect}"
        if asked.typed:
            suspect = Translator(asked).reply(suspect)
            question = in_english(f"为什么{self.effect}", asked)
        if when := _WHEN.search(suspect):
            return suspect[: when.start()], question + when[0]
        if when := _WHOSE.match(suspect):
            return suspect[when.end() :], f"{question} in {when[1]}"
        return suspect, question


def accusation(asked: Asked) -> Accusation | None:
    text = " ".join((asked.typed or asked.question).split()).rstrip("?.!？。！ ")
    forms = _FORMS if not asked.typed else _CHINESE_FORMS if _YES_OR_NO.search(text) else []
    found = (form.fullmatch(text) for form in forms if len(text) <= LONGEST_QUESTION)
    if (match := next(filter(None, found), None)) is None:
        return None
    return Accusation(match["suspect"], (match.groupdict().get("when") or "") + match["effect"])


def blamed_for_a_move(asked: Asked) -> Accusation | None:
    """As in "is the drop due to web?", where web is no filter, and "is the drop seasonal?"."""
    found = None if asked.typed else accusation(asked)
    return found if found and split(found.effect).has(english.RISES | english.FALLS) else None


def suspects_in(text: str, asked: Asked) -> list[str]:
    """The metric and the values that the text names, in any table. Empty if it names neither."""
    metric, rest = _without_metric(text, asked)
    if not any(term.unknown or _is_a_time(term) or term.kind == "number" for term in split(rest)):
        return metric
    known = False
    for table in asked.schema.values():
        words = tagged(Reading(Words(), table, asked.replies, asked.query), rest).words
        if any(map(_is_a_time, words)):
            # It would be lost with the suspect's words, and the wrong period traced.
            continue
        values = [str(term.values[0][1]) for term in words if term.values]
        values += [term.text for term in words if _is_code(term, words)]
        # The "delays" of "Acme's delays" do not change who is meant, but another name would.
        if values and not any(term.unknown and not term.text.islower() for term in words):
            return [*metric, *values]
        known |= not any(term.unknown or term.kind == "number" for term in words)
    return metric if known else []


def _is_a_time(term: Term) -> bool:
    return not term.named and (term.kind == "date" or term.key in english.CALENDAR)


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
