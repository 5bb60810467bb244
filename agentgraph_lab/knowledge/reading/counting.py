"""Keeps "how many tickets" a count of tickets, whatever quantities the other words name."""

from sqlglot import exp

from agentgraph_lab.knowledge.reading import labels, names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.conditions import Condition
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.words import Term, amount, is_plural, is_state, root, use

_COUNTING = english.among("many most fewest more fewer")
_HAVING = english.among("have has had with without get gets got")


def counted_noun(reading: Reading) -> Term | None:
    """The things after "how many", "the most" or "the share of"."""
    words, columns = reading.words, reading.table.columns

    def measures(term: Term) -> bool:
        return bool(term.meaning) or any(names.is_quantity(columns[n]) for n in term.columns)

    for term in words.free():
        things = term.rows or any(names.is_identifier(columns[name]) for name in term.columns)
        following = words.after(term)
        # "The number of ticket hours" is one name, but "tickets resolved" is not.
        heads = is_plural(term.key) and not (measures(following) and is_plural(following.key))
        if not (term.named and things and heads) or measures(term):
            continue
        lead = words.before(term)
        while lead.values or lead.key in ("distinct", "unique") or is_state(lead.key):
            lead = words.before(lead)
        of_what = words.before(lead).key if lead.key == "of" else ""
        if lead.key in _COUNTING or of_what in english.RATES | {"number", "count", "%"}:
            return term
    return None


def read_qualifiers(reading: Reading, conditions: list[Condition]) -> list[Condition]:
    """Beside a count a quantity can only say which rows: "resolved", "with a discount".

    One that does neither stays free, and is asked about.
    """
    words, table, found = reading.words, reading.table, []
    tested = {name for condition in conditions for name in trees.columns_in(condition.tree)}
    for term in words.free() if counted_noun(reading) else ():
        quantities = [table.columns[n] for n in term.columns if names.is_quantity(table.columns[n])]
        if not term.named or len(quantities) != 1 or words.before(term).key == "per":
            continue
        column, test = quantities[0], None
        subject = trees.column(column.name)
        figure = words.after(term, ("of",))
        exact = figure.kind == "number" and not figure.used and words.after(term).key == "of"
        if exact and words.after(figure).key not in english.CALENDAR | {"%", "percent", "or"}:
            use(term, figure)
            test = trees.one_of(subject, [amount(figure.key)])
            found.append(Condition(test, [term, *words.between(term, figure), figure], state=True))
            continue
        if column.name in tested:
            use(term)
        elif column.nulls and term.key.endswith("ed") and root(term.key) != root(column.name):
            test = trees.opposite(trees.is_missing(subject))
        elif column.minimum == 0 and words.before(term).key in _HAVING:
            test = exp.GT(this=subject, expression=trees.literal(0))
        if test is not None:
            use(term)
            reading.note("read_as", word=term.text, meaning=labels.in_words(test))
            found.append(Condition(test, [term], state=True))
    return found
