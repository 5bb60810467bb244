"""Finds the phrases that name a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from agentgraph_lab.knowledge.reading import moments
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.moments import Resolve
from agentgraph_lab.knowledge.reading.words import Hit, Term, Words, either


@dataclass(frozen=True)
class Phrase:
    """`resolve` raises `ValueError` for a date that does not exist.

    `looks_back` marks "the month before", which is a baseline wherever there is a period.
    """

    terms: list[Term]
    resolve: Resolve
    relative: bool = False
    looks_back: bool = False
    time_of_day: bool = False


_MONTH = either(english.MONTH_NUMBERS)
_DAY = r"(?:[0-2]?[0-9]|3[01])(?:st|nd|rd|th)?"
_FULL_YEAR = r"(?:19|20)[0-9]{2}"
_YEAR = rf"(?: (?:, |of |in |- )?(?P<year>{_FULL_YEAR}|' [0-9]{{2}}|(?:last|this) year))?"
_UNIT = r"(?P<unit>second|minute|hour|day|week|month|quarter|year)s?"
_COUNT = rf"(?P<count>[1-9][0-9]{{0,3}}|{either(english.COUNTS)})"
_NTH = r"(?P<nth>first|second|third|fourth|last|final|1st|2nd|3rd|4th)"


@dataclass(frozen=True)
class _Form:
    pattern: str
    read: Callable[[Hit], Resolve]
    relative: bool = False
    looks_back: bool = False
    time_of_day: bool = False


_DAYS = rf"(?:between )?(?P<first>{_DAY})(?: (?:-|to|and|through) (?:the )?(?P<last>{_DAY}))?"
_NAMED_DAY = rf"(?:{either(english.WEEKDAYS)} (?:, )?)?"
_NO_FIGURE = r"(?<!by )(?<!above )(?<!below )(?<!under )(?<![<>] )"
_EARLIER = r"(?:previous|prior|preceding)"
# A form earlier in the list takes its words first.
_FORMS = (
    _Form(r"[0-9]{4}(?:[-/][0-9]+){1,2}|[0-9]+[/.][0-9]+[/.][0-9]{4}", moments.numeric_date),
    _Form(
        r"(?P<hour>[0-9]{1,2})(?=:| ?[ap]m\b)"
        r"(?::(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2}))?\S*)?(?: ?(?P<half>[ap]m))?",
        moments.clock_time,
        time_of_day=True,
    ),
    _Form(
        rf"(?P<year>{_FULL_YEAR})(?: - | )?(?P<letter>[qhw])(?P<nth>[0-9]{{1,2}})",
        moments.numbered_unit,
    ),
    _Form(
        rf"(?P<letter>[qhw]|week |quarter )(?P<nth>[0-9]{{1,2}})(?! {_MONTH}\b){_YEAR}",
        moments.numbered_unit,
    ),
    _Form(
        rf"{_NTH} (?P<letter>quarter|half) (?:of )?(?P<year>{_FULL_YEAR}|\w+ year)",
        moments.numbered_unit,
    ),
    _Form(
        rf"(?!last){_NTH} (?P<letter>quarter|half)(?: of the year|(?! of))", moments.numbered_unit
    ),
    _Form(rf"{_NAMED_DAY}{_DAYS} (?:of )?(?P<month>{_MONTH}){_YEAR}", moments.named_days),
    _Form(
        rf"{_NAMED_DAY}(?P<month>{_MONTH}) (?:the )?{_DAYS}(?! %| percent){_YEAR}",
        moments.named_days,
    ),
    _Form(
        rf"(?:month of )?(?P<last>last )?(?P<month>{_MONTH})(?<!what may)(?<!that may)"
        rf"(?!(?<=may) (?:have|be|i|we|explain)\b){_YEAR}",
        moments.named_month,
    ),
    _Form(
        rf"(?:the )?same (?:\w+ ){{1,2}}?(?:last|(?:the )?{_EARLIER}|a) {_UNIT}"
        r"(?: ago| earlier| before)?",
        moments.units_back,
        looks_back=True,
    ),
    _Form(
        rf"(?:{_COUNT}|an?|the) {_UNIT} (?:earlier|before(?: that)?)",
        moments.units_back,
        looks_back=True,
    ),
    _Form(rf"(?:{_COUNT}|an?) {_UNIT} ago", moments.units_back, relative=True),
    _Form(rf"{_EARLIER} {_COUNT} {_UNIT}", moments.rolling, looks_back=True),
    _Form(rf"{_EARLIER} {_UNIT}", moments.units_back, looks_back=True),
    _Form(
        r"[yqm]td|(?:year|quarter|month|week) (?:- )?to (?:- )?date", moments.to_date, relative=True
    ),
    _Form(
        rf"(?:past|the last|last(?= \S+ \w+s\b))(?: {_COUNT})? {_UNIT}(?! of)",
        moments.rolling,
        relative=True,
    ),
    _Form(rf"last {_UNIT}(?! of)", moments.last_unit, relative=True),
    _Form(
        rf"(?:this|current|latest|recent) {_UNIT}",
        lambda hit: moments.current(hit["unit"], 0),
        relative=True,
    ),
    _Form(rf"next {_UNIT}", lambda hit: moments.current(hit["unit"], -1), relative=True),
    _Form(
        "today|yesterday", lambda hit: moments.current("day", int(hit[0] != "today")), relative=True
    ),
    _Form(
        rf"(?P<which>last |this |(?<=over )the )?(?P<day>{either(english.WEEKDAYS)}"
        r"|(?:(?<=last )|(?<=this )|(?<=over the ))weekend)",
        moments.named_weekday,
    ),
    _Form(r"[0-9]{1,2}(?:st|nd|rd|th)(?! percentile| week| half)", moments.day_of_month),
    _Form(r"(?:19|20)[0-9]0s", moments.named_decade),
    _Form(
        rf"{_NO_FIGURE}(?:year )?(?P<year>{_FULL_YEAR})(?! %| percent)",
        moments.named_year,
    ),
)
_PART = (
    rf"(?:(?P<end>first|last|final|second|1st|2nd)(?: {_COUNT})? (?P<unit>day|week|month|half)s? of"
    r"|(?P<third>early|mid|latter|(?:start|beginning|middle|end) of)(?: -)?"
    r"|(?P<week>week (?:of|starting|beginning|commencing|ending)))(?: on)?(?: the)? USED"
)


def find_phrases(words: Words) -> list[Phrase]:
    """Uses up the words of each phrase. The result is in the order of the question."""
    phrases = []
    for form in _FORMS:
        for hit in words.scan(form.pattern):
            hit.take()
            marks = (form.relative, form.looks_back, form.time_of_day)
            phrases.append(Phrase(hit.terms(), form.read(hit), *marks))
    for hit in words.scan(_PART):
        for place, phrase in enumerate(phrases):
            if phrase.terms[0] is hit.terms()[-1]:
                hit.take()
                terms = [*hit.terms()[:-1], *phrase.terms]
                phrases[place] = replace(
                    phrase, terms=terms, resolve=moments.part_of(hit, phrase.resolve)
                )
    return sorted(phrases, key=lambda phrase: words.index(phrase.terms[0]))
