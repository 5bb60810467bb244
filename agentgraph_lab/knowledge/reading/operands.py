"""What a metric is made of: quantities, the rows, or things to count."""

from collections.abc import Sequence

from sqlglot import exp

from agentgraph_lab.chain import say
from agentgraph_lab.knowledge.reading import labels, names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.aggregates import Aggregate, Metric, aggregated
from agentgraph_lab.knowledge.reading.context import MOST_CHOICES, Reading
from agentgraph_lab.knowledge.reading.counting import counted_noun
from agentgraph_lab.knowledge.reading.defaults import of_column
from agentgraph_lab.knowledge.reading.people import EARNING, PAY
from agentgraph_lab.knowledge.reading.words import Term, is_plural, plural, singular, squash, use
from agentgraph_lab.knowledge.schema import Column

_COUNTS = ("count", "distinct")


def operand_terms(reading: Reading) -> list[Term]:
    """An ordinary word that is also a column, such as "total", counts when no other does."""
    words, columns = reading.words, reading.table.columns

    def is_quantity(term: Term) -> bool:
        return any(names.is_quantity(columns[name]) for name in term.columns)

    named = [t for t in words.free() if t.named and (t.columns or t.rows or t.meaning)]
    if any(map(is_quantity, named)):
        if noun := counted_noun(reading):
            return [noun]
        for term in named:
            head = words.after(term)
            if head.key == "volume" and not (head.used or head.named) and is_quantity(head):
                # In "sales volume" the last word is the column, where there is one.
                use(term)
                return [head, *(t for t in named if t is not term and is_quantity(t))]
        return [term for term in named if is_quantity(term) or term.rows]
    if counted_noun(reading):
        # In "tracks in the Grunge playlist" the last noun only says what Grunge is.
        kinds = [t for t in named if words.before(t).values and not is_plural(t.key)]
        use(*kinds)
        named = [term for term in named if term not in kinds]
    ordinary = [t for t in words.free() if not t.named and is_quantity(t)]
    counting = ("number", "count", "of")
    ordinary = [
        t for t in ordinary if not (t.key in english.AGGREGATES and _leads(reading, t, counting))
    ]
    return named + [t for t in ordinary if t.key not in english.PLANS | english.CALENDAR][-1:]


def _leads(reading: Reading, term: Term, keys: Sequence[str]) -> bool:
    following = reading.words.after(term)
    return following.key in keys or (following.rows and is_plural(following.key))


def measure(
    reading: Reading, aggregate: Aggregate | None, term: Term, nouns: Sequence[Term] = ()
) -> Metric | None:
    kind = aggregate.kind if aggregate else None
    columns = [reading.table.columns[name] for name in term.columns]
    quantity = any(map(names.is_quantity, columns))
    numeric = any(names.is_numeric(c) and not names.is_identifier(c) for c in columns)
    # "The number of loans" is not the sum of loan_amount.
    priced = term.rows and all(
        names.stems(c.name) & {"amount", "usd", "eur", "gbp"} for c in columns
    )
    # A row of a pre-aggregated table is never one sale.
    single = singular(term.key) == "sale" and not reading.table.panel
    if quantity and kind == "count" and (priced or single):
        return Metric(trees.count(), f"number of {term.text}")
    if quantity or (numeric and kind not in (None, *_COUNTS) and not term.rows):
        column = reading.column(term, names.is_quantity, names.is_numeric)
        value = trees.column(column.name)
        if kind is None and term.key in EARNING and names.stems(column.name) & PAY:
            # What people earn is said of each of them.
            return of_column(reading, column.name, Aggregate("average"))
        spelled_out = names.stems(term.text) - names.stems(column.name)
        if kind is None and spelled_out & english.NON_ADDITIVE and len(spelled_out) == 1:
            # "Life expectancy" tells more of how to measure it than lifeExp does.
            return of_column(reading, column.name, Aggregate("average"))
        noun = next((n for n in nouns if reading.words.after(n) is term), None)
        if kind == "average" and noun and names.adds_up(column.name):
            # "Average order value" is per order, though an order may have several rows.
            events = rows_of(reading, noun, distinct=False).tree
            if term.guessed or events != trees.count():
                tree = trees.divided(exp.Sum(this=value), events)
                return Metric(tree, f"{column.name} per {singular(noun.text)}")
        return of_column(reading, column.name, aggregate)
    if kind not in (None, "sum", *_COUNTS):
        text = say("reading.not_a_quantity", word=term.text)
        options = names.quantities(reading.table)
        place = reading.choose(f"quantity:{term.key}", text, options, "unanswerable")
        if place is None:
            return None
        return aggregated(aggregate, trees.column(options[place]), options[place], True)
    if numeric and kind is None and not term.rows and not is_plural(term.key):
        name = reading.column(term, names.is_numeric).name
        return aggregated(Aggregate("average"), trees.column(name), name, False)
    if kind is None and (category := category_of(reading, term)):
        return _share_of_category(reading, category)
    return rows_of(reading, term, distinct=kind == "distinct")


def category_of(reading: Reading, term: Term) -> Column | None:
    """The column that a word such as "status" names, whose few values nobody means to count."""
    if term.rows or term.guessed or is_plural(term.key) or len(term.columns) != 1:
        return None
    column = reading.table.columns[term.columns[0]]
    plain = column.type == "text" and column.role == "dimension" and not names.is_identifier(column)
    return column if plain and column.is_listed and column.distinct <= MOST_CHOICES else None


def _share_of_category(reading: Reading, column: Column) -> Metric | None:
    tests = [trees.one_of(trees.column(column.name), [value]) for value in column.values]
    shares = [trees.share_where(test) for test in tests]
    choices = [labels.aggregate_in_words(share, reading.table) for share in shares]
    text = say("reading.which_category", column=column.name)
    place = reading.choose(f"category:{column.name}", text, choices)
    return None if place is None else Metric(shares[place], choices[place])


def rows_of(reading: Reading, term: Term, distinct: bool) -> Metric:
    """The number of what a noun names: the rows, or a column's distinct values."""
    table, label = reading.table, f"number of {plural(term.text)}"
    columns = [table.columns[name] for name in term.columns]
    if any(map(names.is_quantity, columns)):
        return Metric(
            exp.Sum(this=trees.column(reading.column(term, names.is_quantity).name)), label
        )
    if columns and (distinct or not term.rows or any(_names_event(reading, c) for c in columns)):
        column = reading.column(term, names.is_identifier, names.is_named_as_key)
        if column.distinct == table.rows:
            return Metric(trees.count(), label)
        return Metric(trees.count_distinct(trees.column(column.name)), label)
    own = (labels.row_noun(table), squash(table.name), *english.ANY_ROW)
    if singular(term.key) not in map(singular, own):
        reading.note("rows", word=plural(term.text))
    return Metric(trees.count(), label)


def _names_event(reading: Reading, column: Column) -> bool:
    """An order's rows share a day, while a flight or route number comes back day after day."""
    table = reading.table
    if names.stems(column.name) & {"id", "key", "uuid"} or not table.times:
        return True
    subject, day = trees.column(column.name), exp.cast(trees.trusted(table.times[0].sql), "DATE")
    days = trees.select(table, trees.count_distinct(day))
    common = trees.one_of(subject, column.values[:1])
    return not column.values or int(reading.query(days.where(common)).to_numpy()[0, 0]) <= 1
