"""Finds the column behind a noun that the usual tagging takes for something else."""

from agentgraph_lab.knowledge.questions.summarize import phrasing
from agentgraph_lab.knowledge.reading import comparisons, names
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.words import Term, either, is_plural, singular, split, use

# Filler in a question about change, as in "what accounts for it".
_ALSO_FILLER = english.among("account segment lead driver reason cause factor")
_ASKING = english.among("which many by per each every top of most distinct unique")
_CHIEF = english.among("main leading primary")
_FEW_KINDS = 50
_MANY_ROWS = 2
# For each end of a transfer: its column's marks, its verbs and its nouns.
_ENDS = (
    (
        english.among("from source sender payer origin orig"),
        english.among("send sends sent sending"),
        english.among("sender payer"),
    ),
    (
        english.among("to target destination receiver recipient payee beneficiary"),
        english.among("receive receives received receiving"),
        english.among("receiver recipient payee beneficiary"),
    ),
)


def tag_nouns(reading: Reading) -> None:
    words, table = reading.words, reading.table
    for term in words.free():
        before, after = words.before(term), words.after(term)
        asked_for = before.key in _ASKING or before.kind == "number"
        own = table.columns.get(term.text)
        if singular(term.key) in _ALSO_FILLER and asked_for and not (term.named or term.columns):
            fit, found = names.match_columns([term.key], table)
            if fit >= names.Fit.PART and after.key != "for":
                term.columns, term.named = found, True
        elif term.key in english.PLANS and phrasing.is_quantity(reading, term):
            # A budget that stands against no other quantity is itself what is measured.
            others = (t for t in words if t is not term and t.named)
            term.named = not any(t.meaning or phrasing.is_quantity(reading, t) for t in others)
        elif term.rows and own and own.role == "dimension" and own.distinct <= _FEW_KINDS:
            # The column `weather`, in a table of that name.
            term.rows = own.type != "text" or is_plural(term.key)
        elif term.unknown and term.key == "size" and before.rows:
            amounts = (name for name in names.quantities(table) if "amount" in names.stems(name))
            term.columns = phrasing.money_columns(table) or tuple(amounts)
            term.named = term.guessed = bool(term.columns)
        elif term.rows and _recurs(reading, term):
            term.rows = False
        elif term.key in _CHIEF and not term.named and _is_label(reading, after):
            # The main supplier may be the one that is paid most, but a reason is only counted.
            counted = any(names.stems(name) & {"cause", "reason"} for name in after.columns)
            words[words.index(term)] = split("commonest" if counted else "top")[0]
    _read_ends(reading)
    _read_ranges(reading)
    # "Visits by patients over 65" are those of some patients, and no split.
    for hit in words.scan(rf"by NAME {comparisons.BOUNDS}"):
        by, noun = hit.terms()[:2]
        if is_plural(noun.key) and singular(noun.key) in english.PEOPLE:
            by.key = "for"


def _recurs(reading: Reading, term: Term) -> bool:
    """A table called `sensors` that has many rows for each sensor_id holds their readings."""
    table = reading.table
    keys = [table.own_columns[name] for name in term.columns if name in table.own_columns]
    repeated = any(names.is_identifier(c) and _MANY_ROWS * c.distinct <= table.rows for c in keys)
    return repeated and singular(term.key) not in english.ROW_NOUNS | english.AMOUNTS


def _is_label(reading: Reading, term: Term) -> bool:
    return bool(term.columns) and not (term.rows or phrasing.is_quantity(reading, term))


def _read_ends(reading: Reading) -> None:
    """The verb tells which account is meant in "which account received the most"."""
    words, columns = reading.words, reading.table.own_columns
    labels = [name for name, c in columns.items() if c.role in ("dimension", "id") and not c.flag]
    ends = [[name for name in labels if names.stems(name) & marks] for marks, _, _ in _ENDS]
    if not all(ends):
        return
    # Of from_account and from_bank, the party is the one with more values.
    parties = [max(found, key=lambda name: columns[name].distinct) for found in ends]
    said = [[t for t in words.free() if t.key in verbs and not t.values] for _, verbs, _ in _ENDS]
    for found, party, verbs, (_, _, nouns) in zip(ends, parties, said, _ENDS, strict=True):
        for term in words:
            if term.unknown and singular(term.key) in nouns:
                term.columns, term.named, term.guessed = (party,), True, True
        if verbs and not all(said):
            _read_actor(reading, verbs[0], found, party)


def _read_actor(reading: Reading, verb: Term, end: list[str], party: str) -> None:
    words = reading.words
    actor = words.before(verb, phrasing.AUXILIARIES | {"that"})
    if words.after(verb).key == "by":
        actor = words.after(words.after(verb), ("the", "each"))
    if held := tuple(pair for pair in actor.values if pair[0] in end):
        actor.values = held
    elif fitting := tuple(name for name in actor.columns if name in end):
        actor.columns = fitting
    elif actor.key == "who":
        place = words.index(actor)
        words[place : place + 1] = [*split("which"), phrasing.column_term(party, party)]
    else:
        return
    if words.before(actor).key == "many" and words.after(verb).key == "money":
        use(words.after(verb))
    money = phrasing.money_columns(reading.table)
    if money and any(words.scan(r"(?:most|least)(?= \?|$| in)")):
        words[words.index(verb)] = phrasing.column_term(verb.text, *money)
    else:
        use(verb)


def _read_ranges(reading: Reading) -> None:
    words = reading.words
    for term in [term for term in words if term.unknown and term.key == "range"]:
        for noun in (words.before(term), words.after(term, ("of", "the"))):
            if phrasing.is_quantity(reading, noun) and term in words:
                place = min(words.index(term), words.index(noun))
                end = max(words.index(term), words.index(noun))
                words[place : end + 1] = [*split("minimum and maximum"), noun]


def read_exact_figures(reading: Reading) -> None:
    """Makes a test of "have 8 cylinders" and "with a rating of 5"."""
    words = reading.words
    having = either(("have", "has", "had", "with"))
    for pattern in (
        rf"{having} (?:exactly )?(?P<all>(?P<n>[0-9]{{1,3}}) (?P<noun>NAME))(?! or| and)",
        r"(?:of|for) (?P<all>(?P<n>[0-9]{1,3}) (?:- )?(?P<noun>NAME)) (?P<rows>NAME)",
        rf"{having} an? (?P<all>(?P<noun>NAME) of (?P<n>[0-9]+))(?! or| and| %| percent)",
    ):
        for hit in words.scan(pattern):
            noun, whole, last = hit.terms("noun")[0], hit.terms("all"), hit.terms()[-1]
            qualifies = "rows" not in hit.match.groupdict() or last.rows or last.values
            if phrasing.is_quantity(reading, noun) and not noun.rows and qualifies:
                use(*(term for term in hit.terms() if term.key == "exactly"))
                place = words.index(whole[0])
                words[place : place + len(whole)] = [noun, *split("="), *hit.terms("n")]
