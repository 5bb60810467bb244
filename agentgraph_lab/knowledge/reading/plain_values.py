"""Tells a value that is spelled like a plain word from that word."""

from agentgraph_lab.chain import say
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.words import Term, is_plural, singular

_ACTS = english.among("did does has by")


def settle_ordinary_word(reading: Reading, term: Term, shouting: bool) -> None:
    """A value such as 'IN', 'May' or 'High' needs a sign that it is not the plain word."""
    if term.named or not term.values:
        return
    words = reading.words
    before, after = words.before(term, ("is", "=", ":")), words.after(term)
    columns = {name for name, _ in term.values}
    same_case = any(value == term.text for _, value in term.values)
    function_word = term.key in english.PREPOSITIONS | english.ARTICLES | {"is", "as", "of", "or"}
    labelled = bool(columns.intersection(before.columns)) and not is_plural(before.key)
    introduced = words.before(term).key in {"for", "only", "among"} | english.EXCLUSIONS
    # A capital at the start tells nothing, but several do.
    opens = term is words[0] and not (len(term.text) > 1 and term.text.isupper())
    if before.key == "how":
        is_value = False
    elif singular(term.key) in english.WEEKDAYS and not reading.table.times:
        is_value = True
    elif term.kind != "word":
        # A code such as 02139, which cannot be a figure or a year.
        is_value = term.key.startswith("0") and term.key.isdecimal() and len(term.key) > 2
    elif term.key in english.CALENDAR or not term.key.isalpha():
        other_dates = any(t is not term and t.key in english.MONTH_NUMBERS for t in words)
        code = same_case and term.text.isupper() and term.key.isalpha() and not shouting
        is_value = (
            labelled or code or (introduced and other_dates and not words.has(english.VERSUS))
        ) or _is_namesake(reading, term)
    elif same_case and not term.text.islower() and not shouting and not opens:
        is_value = term.text != "I" or labelled
    elif function_word:
        is_value = labelled and same_case and term.text.isupper()
    elif term.key == "us":
        is_value = labelled or before.key in ("the", "in")
    else:
        things = after.rows or (is_plural(after.key) and singular(after.key) in english.PEOPLE)
        modifies = things and term.key not in english.among("more fewer less many few total")
        others = (name for t in words if t.key != term.key for name, _ in t.values)
        opposed = words.has(("than", "vs", "versus")) and bool(columns.intersection(others))
        labelled = labelled or bool(columns.intersection(after.columns))
        is_value = labelled or introduced or modifies or (opposed and after.key != "than")
    if is_value:
        term.named, term.columns = True, ()
    else:
        term.values = ()


def _is_namesake(reading: Reading, term: Term) -> bool:
    """May is an agent beside Ben, and may be one where she stands as the one who does something."""
    words, (name, value) = reading.words, term.values[0]
    before, after = words.before(term), words.after(term)
    if term.key not in english.MONTH_NUMBERS or after.kind == "number":
        return False
    for link, other in ((before, words.before(before)), (after, words.after(after))):
        if link.key in ("and", "or", "than", "vs", "versus") and name in dict(other.values):
            return True
    rival = any(t is not term and name in dict(t.values) for t in words) and words.has(("than",))
    if rival and before.key not in english.PREPOSITIONS | english.CALENDAR:
        return True
    acts = before.key in _ACTS and not (after.columns or after.rows or after.key in english.CHANGES)
    given = before.key == "to" and words.before(before).key in ("assigned", "belong", "belongs")
    if not (acts or given):
        return False
    choices = [f"{name} = {value}", "the month"]
    text = say("reading.value_or_month", word=term.text, column=name)
    return not reading.choose(f"month:{term.key}", text, choices)
