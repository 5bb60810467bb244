"""Corrects the usual reading of a metric where a plain question means something else by it."""

from sqlglot import exp

from agentgraph_lab.chain import say
from agentgraph_lab.knowledge.questions.summarize import phrasing
from agentgraph_lab.knowledge.questions.summarize.shape import COUNTING, Shape
from agentgraph_lab.knowledge.reading import grades, labels, names, people, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.aggregates import Aggregate, Metric
from agentgraph_lab.knowledge.reading.conditions import Condition
from agentgraph_lab.knowledge.reading.context import MOST_CHOICES, Reading, chosen
from agentgraph_lab.knowledge.reading.defaults import of_column
from agentgraph_lab.knowledge.reading.operands import category_of
from agentgraph_lab.knowledge.reading.parsing import Parsed
from agentgraph_lab.knowledge.reading.words import Term, is_plural, singular, squash, use
from agentgraph_lab.knowledge.schema import Table

# Nouns that can stand for one another.
_ALIKE = (
    english.among("ticket incident case issue request"),
    english.among("employee people person staff worker"),
    english.among("student pupil learner"),
    english.among("flight trip departure"),
    english.among("order purchase transaction invoice payment sale"),
)
_GOODS = english.among("product item sku article model category")
_VERBS = phrasing.AUXILIARIES | phrasing.LIGHT_VERBS


def rows_metric(reading: Reading) -> Metric:
    table = reading.table
    noun = labels.row_noun(table)
    return Metric(
        trees.count(), f"number of {labels.thing_noun(table) if noun == 'rows' else noun}"
    )


def implied_metric(reading: Reading, shape: Shape) -> Metric | None:
    """For a question that names groups but nothing to measure."""
    word, rows = shape.adjective, rows_metric(reading)
    if not word or word in COUNTING:
        return rows
    money = phrasing.money_columns(reading.table)
    if word in ("top", "bottom", "most", "least") and not money:
        reading.note("default_metric", metric=rows.label)
        return rows
    likely = grades.implied_columns(reading, word) or list(money) or names.quantities(reading.table)
    options = [of_column(reading, name) for name in likely[: MOST_CHOICES - 1]] + [rows]
    text = say("summary.which_ranking", word=word)
    place = reading.choose("metric", text, [option.label for option in options])
    return None if place is None else options[place]


def settle_size(reading: Reading, parsed: Parsed, shape: Shape) -> None:
    """The store with "the longest delay" may have the longest one, or the longest on average."""
    phrase = parsed.metric
    if shape.adjective not in grades.GRADES or phrase.aggregate or phrase.rate or phrase.per:
        return
    single = [t for t in phrase.operands if not is_plural(t.key) and not t.meaning]
    if not single and any(_names_each_row(reading, term) for term in phrase.operands):
        phrase.aggregate = Aggregate("average")
    if not single or singular(single[0].key) in ("revenue", "spend", "profit"):
        return
    dated = grades.is_about_dates(reading, shape.adjective)
    if single[0].rows and not (dated or phrasing.is_quantity(reading, single[-1])):
        implied = grades.implied_columns(reading, shape.adjective) or names.quantities(
            reading.table
        )
        phrase.operands = [phrasing.column_term(shape.adjective, *implied)] if implied else []
    extreme = "minimum" if shape.order == "lowest" else "maximum"
    most = shape.adjective if shape.adjective.endswith("est") else shape.order
    kinds = {f"the single {most}": extreme, "the average": "average", "the total": "sum"}
    text = say("summary.which_ranking", word=shape.adjective)
    place = reading.choose("aggregate", text, list(kinds))
    phrase.aggregate = Aggregate(list(kinds.values())[place or 0])


def _names_each_row(reading: Reading, term: Term) -> bool:
    """The biggest "bills" are big one by one, where the biggest "sales" are a total."""
    flows = english.AMOUNTS - {"tip", "discount", "fee"} | {"quantity"}
    alike = [name for name in term.columns if not names.has_plural(name)]
    return bool(alike) and phrasing.is_quantity(reading, term) and singular(term.key) not in flows


def take_categories(reading: Reading, parsed: Parsed) -> list[trees.Tree]:
    """In "status by region" the rows are counted by both."""
    phrase = parsed.metric
    if phrase.aggregate or phrase.per or phrase.rate or len(phrase.operands) != 1:
        return []
    column = category_of(reading, phrase.operands[0])
    if column is not None:
        phrase.operands = []
    return [trees.column(column.name)] if column else []


def check_row_nouns(reading: Reading) -> None:
    """Rows are counted only under a name that they may well have."""
    table = reading.table
    own = {singular(labels.thing_noun(table)), singular(squash(table.name))}
    own |= {singular(part) for part in names.parts(table.name)}
    own = own.union(*(alike for alike in _ALIKE if own & alike), english.ANY_ROW, {"day"})
    own |= {singular(squash(word)) for word in table.synonyms}
    own |= people.PERSONS if people.rows_are_people(table) else set()
    for term in reading.words:
        noun = singular(term.key)
        guess = noun in english.ROW_NOUNS and labels.row_noun(table) == "rows"
        replied = f"metric:{term.text.casefold()}" in reading.replies
        if term.rows and not (term.columns or term.values or noun in own or guess or replied):
            text = say("summary.which_rows", word=term.text, table=table.name)
            reading.choose(f"rows:{noun}", text, _counters(table), "unanswerable")


def _counters(table: Table) -> list[str]:
    whole = [name for name in names.quantities(table) if names.adds_up(name)]
    return ["yes, count the rows", *whole[: MOST_CHOICES - 1]]


def apply_counters(reading: Reading) -> None:
    """Puts in a noun's place the column that the user said counts such things."""
    words = reading.words
    for place, term in enumerate(words):
        if reply := reading.replies.get(f"rows:{singular(term.key)}"):
            options = _counters(reading.table)
            picked = chosen(reply, options)
            if name := options[picked] if picked else trees.spelled(reply, reading.table):
                words[place] = phrasing.column_term(term.text, name)


def read_sales(reading: Reading) -> None:
    """Things "sold" are counted by the quantity on each row, where there is one."""
    words, table = reading.words, reading.table
    verbs = [term for term in words.free() if term.key in phrasing.SELLING and not term.named]
    fit, units = names.match_names(["quantity"], names.quantities(table))
    if not verbs or not (fit or (table.times and phrasing.money_columns(table))):
        return
    if any(phrasing.is_quantity(reading, term) and term.named for term in words.free()):
        use(*verbs)
    elif fit >= names.Fit.SYNONYM and not words.has(("distinct", "unique")):
        things = [t for t in words.free() if _is_counted(reading, t)]
        if any(t.meaning for t in words):
            use(*verbs)
        elif not any(t.rows or singular(t.key) in english.PEOPLE for t in things):
            use(*things, *verbs[1:])
            words[words.index(verbs[0])] = phrasing.column_term(verbs[0].text, *units)
        else:
            use(*verbs)


def read_goods(reading: Reading) -> None:
    """Laptops are counted by the quantity on each row, whatever happened to them."""
    words = reading.words
    fit, units = names.match_names(["quantity"], names.quantities(reading.table))
    if fit < names.Fit.SYNONYM or any(phrasing.is_quantity(reading, t) for t in words.free()):
        return
    for term in words.free():
        goods = any(names.stems(name) & _GOODS for name, _ in term.values)
        lead, following = words.before(term), words.after(term)
        while lead.values:
            lead = words.before(lead)
        counted = lead.key in ("most", "fewest") or words.before(lead).key in ("number", "count")
        if goods and counted and not (following.rows or following.columns):
            words.insert(words.index(term) + 1, phrasing.column_term(term.text, *units))
            return


def _is_counted(reading: Reading, term: Term) -> bool:
    before = reading.words.before(term)
    led = before.key in ("of", "most", "fewest", "least", "by") or bool(before.values)
    return led and is_plural(term.key) and not term.values and (term.named or term.unknown)


def place_conditions(reading: Reading, parsed: Parsed, grouped: bool) -> None:
    """Decides which conditions make the part of a share, and which its whole."""
    words, phrase = reading.words, parsed.metric
    every = sorted([*parsed.conditions, *phrase.states], key=lambda c: words.index(c.terms[0]))
    rate = next((t for t in words if t.key in english.RATES | {"%"} and not t.named), None)
    part = phrase.states
    if phrase.rate and rate and not phrase.per:
        part = _part(reading, every, rate, grouped)
    elif words.has(("or",)) or not (grouped or phrase.rate):
        part = []
    phrase.states = part
    parsed.conditions[:] = [condition for condition in every if condition not in part]


def _part(reading: Reading, every: list[Condition], rate: Term, grouped: bool) -> list[Condition]:
    words = reading.words
    leading = [c for c in every if words.after(c.terms[-1], ("-",)) is rate]
    later = words[words.index(rate) :]
    verb = next((t for t in later if t.key in _VERBS and not t.values), None)
    said = [c for c in every if verb and words.index(c.terms[-1]) > words.index(verb)]
    options = leading or said or every
    states = [c for c in options if c.state and not _is_placed(reading, c)]
    if grouped and not (leading or said or states):
        # "Share of web orders by region" splits one whole.
        kinds = [
            c
            for c in every
            if words.after(c.terms[-1]).rows or words.before(c.terms[0]) is words.after(rate)
        ]
        return [c for c in kinds if _is_class(reading, c)]
    options = states or options
    if len(options) < 2 or words.has(("or",)):
        return options
    choices = [*(labels.in_words(c.test) for c in options), "all of these at once"]
    place = reading.choose("part", say("summary.which_part"), choices) or 0
    return options[place : place + 1] or options


def _is_class(reading: Reading, condition: Condition) -> bool:
    """In "the share of critical tickets by team", each team's own share may be meant."""
    label = labels.in_words(condition.test)
    choices = [f"the share of each group's rows that have {label}", f"how rows with {label} split"]
    return not reading.choose("part", say("summary.which_part"), choices)


def _is_placed(reading: Reading, condition: Condition) -> bool:
    return reading.words.before(condition.terms[0]).key in english.PREPOSITIONS - {"with"}


def share_of(whole: Metric, test: trees.Tree, label: str) -> Metric | None:
    """The part of a count or a sum that meets a test."""
    words = f"share of {whole.label.removeprefix('number of ')} {label}"
    if whole.tree == trees.count():
        return Metric(trees.share_where(test), words)
    if not isinstance(whole.tree, exp.Sum):
        return None
    part = exp.Sum(this=trees.when(test, whole.tree.this.copy(), trees.literal(0)))
    return Metric(trees.divided(part, whole.tree), words)
