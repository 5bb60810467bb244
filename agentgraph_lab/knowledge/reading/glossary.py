"""Business measures: their other names, and how they are made from their usual parts."""

from collections.abc import Sequence
from dataclasses import dataclass

from agentgraph_lab.knowledge.reading import labels, names, trees
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.names import Fit
from agentgraph_lab.knowledge.reading.words import Term, is_state, joined, singular, squash
from agentgraph_lab.knowledge.schema import Table

_REVENUE = "revenue, sales, conversion value, turnover, gmv, order value, amount, total"
_SPEND = "spend, cost"
_COST = "cogs, cost, expenses"
_PROFIT = "profit, net income, pnl, p&l, earnings"
_CONVERSIONS = "conversions, purchases, orders, signups"
_VAGUE = ("cost", "expenses", "amount", "total")
_PARTIAL = frozenset({"new", "lost", "churned", "cancelled", "returned", "refunded", "tax"})


@dataclass(frozen=True)
class _Entry:
    """Each field lists names, the likeliest first. `less` is taken off the top."""

    called: str
    top: str = ""
    bottom: str = ""
    less: str = ""
    scale: int = 1


_ENTRIES = (
    _Entry("ctr, click through rate, click through, click thru rate", "clicks", "impressions"),
    _Entry("cpc, cost per click", _SPEND, "clicks"),
    _Entry("cpm, cost per mille, cost per thousand impressions", _SPEND, "impressions", scale=1000),
    _Entry("cpa, cost per acquisition", _SPEND, f"acquisitions, {_CONVERSIONS}"),
    _Entry("cpl, cost per lead", _SPEND, "leads"),
    _Entry("cac, customer acquisition cost", _SPEND, f"new customers, {_CONVERSIONS}"),
    _Entry("cvr, conversion rate", _CONVERSIONS, "visits, sessions, visitors, clicks"),
    _Entry("roas, return on ad spend, return on advertising spend", _REVENUE, _SPEND),
    _Entry("roi, return on investment", _REVENUE, _SPEND, less=_SPEND),
    _Entry("aov, average order value, average basket value", _REVENUE, "orders, transactions"),
    _Entry("arpu, average revenue per user", f"{_REVENUE}, mrr", "users, subscribers, customers"),
    _Entry("arpa, average revenue per account", f"{_REVENUE}, mrr", "accounts, customers"),
    _Entry("asp, average selling price", _REVENUE, "units, quantity"),
    _Entry("adr, average daily rate", _REVENUE, "rooms sold, rooms occupied, nights"),
    _Entry("revpar", _REVENUE, "rooms available"),
    _Entry("occupancy, occupancy rate", "occupied, rooms sold", "available, capacity"),
    _Entry("margin, profit margin, margin percentage, margin rate", _PROFIT, _REVENUE),
    _Entry("margin, profit margin, margin percentage, margin rate", _REVENUE, _REVENUE, _COST),
    _Entry("gross margin", "gross profit", _REVENUE),
    _Entry("gross margin", _REVENUE, _REVENUE, _COST),
    _Entry(f"{_PROFIT}, profit and loss, profitability, bottom line"),
    _Entry("satisfaction, csat, customer satisfaction, satisfaction score"),
    _Entry("nps, net promoter score"),
    _Entry("length of stay, los, stay length"),
    _Entry("aht, handle time, handling time"),
    _Entry("latency, response time"),
    _Entry("mrr, monthly recurring revenue"),
    _Entry("arr, annual recurring revenue"),
    _Entry("dau, daily active users"),
    _Entry("stock, inventory, on hand, stock on hand"),
    _Entry("headcount, fte, staffing"),
)


def _key(text: str) -> str:
    return singular(squash(text.replace("&", "and")))


def read_measure(reading: Reading, ahead: Sequence[Term], least: int) -> tuple[int, Term] | None:
    """The measure that `least` or more of the next words name, and how many words that is."""
    for length in range(len(ahead), least - 1, -1):
        if ahead[0].kind != "word" or ahead[length - 1].kind != "word":
            continue
        text = joined(ahead[:length]).text
        term = Term(text, squash(text), "word", ahead[0].spaced, named=True)
        for entry in _ENTRIES:
            if _key(text) in map(_key, entry.called.split(", ")) and _ground(reading, term, entry):
                return length, term
    return None


def profit_columns(table: Table) -> tuple[str, ...]:
    return _quantities(table, f"{_PROFIT}, margin")


def profit_parts(table: Table) -> tuple[str, str] | None:
    revenue, cost = _quantities(table, _REVENUE), _quantities(table, _COST)
    return (revenue[0], cost[0]) if len(revenue) == len(cost) == 1 and revenue != cost else None


def _ground(reading: Reading, term: Term, entry: _Entry) -> bool:
    if own := _quantities(reading.table, f"{term.text}, {entry.called}", summed=False):
        # A column called margin may hold amounts, which "margin percentage" does not mean.
        as_rate = names.stems(term.text) & {"pct", "rate"}
        if not (as_rate and all(map(names.adds_up, own))):
            term.columns, term.guessed = own, True
            return True
    if _is_marked(reading.table, names.parts(term.text)[0]) and len(names.parts(term.text)) > 1:
        return False
    sides = [side for side in (entry.top, entry.bottom, entry.less) if side]
    asked = len(reading.questions)
    totals = [total for side in sides if (total := _total(reading, side)) is not None]
    if not sides or len(totals) < len(sides):
        del reading.questions[asked:]
        return False
    top, bottom, *less = totals
    if less:
        top = trees.difference(*(trees.columns_in(side)[0] for side in (top, *less)))
    term.meaning, term.guessed = trees.divided(trees.scaled(top, entry.scale), bottom), True
    term.label = term.text.upper() if len(term.text) <= 4 else term.text.lower()
    reading.note("read_as", word=term.text, meaning=labels.formula(term.meaning))
    return True


def _is_marked(table: Table, word: str) -> bool:
    """Whether rows are marked with the word, as "converted" does for "conversion rate"."""
    flags = [c.name for c in table.columns.values() if names.true_value(c) is not None]
    labelled = [str(v) for c in table.columns.values() if c.type == "text" for v in c.values[:20]]
    return is_state(word) and any(names.shares_root(word, name) for name in flags + labelled)


def _quantities(table: Table, called: str, summed: bool = True) -> tuple[str, ...]:
    options = [name for name in names.quantities(table) if not summed or names.adds_up(name)]
    for wanted in called.split(", "):
        same = tuple(name for name in options if _key(name) == _key(wanted))
        fit, found = names.match_names(names.parts(wanted), options)
        if same or fit >= Fit.WHOLE:
            return same or found
        # shipping_cost is not the cost, nor new_users the users.
        found = tuple(name for name in found if not names.stems(name) & _PARTIAL)
        if found and fit in (Fit.PART, Fit.QUALIFIER) and wanted not in _VAGUE:
            return found
    return ()


def _total(reading: Reading, called: str) -> trees.Tree | None:
    """The sum of a quantity, or else the number of things: orders, users."""
    table, nouns = reading.table, called.split(", ")
    if found := _quantities(table, called):
        return trees.total(reading.column(Term(nouns[0], nouns[0], "word", columns=found)).name)
    if called in (_SPEND, _COST, _PROFIT) or called.startswith(_REVENUE):
        return None
    things = [n for n, c in table.columns.items() if c.role in ("id", "dimension") and not c.flag]
    for noun in nouns:
        fit, found = names.match_names(noun.split(), things)
        if fit >= Fit.WHOLE:
            once = table.columns[found[0]].distinct == table.rows
            return trees.count() if once else trees.count_distinct(trees.column(found[0]))
    is_row = labels.row_noun(table) in nouns or (nouns[0] == "orders" and not table.panel)
    return trees.count() if is_row else None
