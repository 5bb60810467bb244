"""Reads "against plan", and finds the planned twin of a metric."""

import re

from sqlglot import exp

from agentgraph_lab.chain import say
from agentgraph_lab.knowledge.reading import names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.aggregates import Metric
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.words import Term, root, split, use
from agentgraph_lab.knowledge.schema import Schema, Table

_RELATIONS = english.VERSUS | english.SHORT_OF | english.AHEAD_OF
_RELATIONS |= english.among("off meet reach hit")
_PASSED = english.ARTICLES | english.among("of to with from the we was were had what on")
_OWN_PARTS = english.PLANS | {"actual", "real", "observed"}
_PLAN = rf"(?:the |our )?(?:{'|'.join(sorted(english.PLANS))})\b"
_PLAINLY = {
    r"\b(over|under)-?(?:spen[dt]|spending)\b": r"\1 budget",
    rf"\b(?:(?:on track|tracking) (?:against|to|for|with)|within|met)(?= {_PLAN})": "vs",
    r"\bon(?= (?:budget|target|plan)\b(?! [A-Z0-9]\b))": "vs",
}


def in_plain_words(question: str, schema: Schema) -> str:
    """Where there is a plan, "overspent" is over budget, and "on target" a comparison with it."""
    if any(map(plan_columns, schema.values())):
        for pattern, plain in _PLAINLY.items():
            question = re.sub(pattern, plain, question, flags=re.IGNORECASE)
    return question


def is_about_plan(question: str, schema: Schema) -> bool:
    words = split(in_plain_words(question, schema))
    leads = (words.before(t, _PASSED) for t in words if t.key in english.PLANS)
    related = (lead.key in _RELATIONS | {"variance", "gap"} for lead in leads)
    return any(related) and any(map(plan_columns, schema.values()))


def take_plan(reading: Reading) -> Term | None:
    """The word for the plan, if the question compares with one."""
    words = reading.words
    for term in words.free():
        plan_columns = bool(term.columns) and all(map(names.is_plan, term.columns))
        if not (term.key in english.PLANS or plan_columns):
            continue
        relation, following = words.before(term, _PASSED), words.after(term)
        # "Miss the March plan", "miss the revenue target".
        for _ in range(3):
            if relation.key not in _RELATIONS and (
                relation.named or relation.key in english.CALENDAR
            ):
                relation = words.before(relation, _PASSED)
        is_label = any(reading.table.columns[name].type == "text" for name in term.columns)
        differs = relation.key in english.MOVES | {"gap"} and words.before(term).key in (
            "from",
            "to",
        )
        if following.key in ("miss", "shortfall", "variance", "gap"):
            relation = following
        elif (relation.key not in _RELATIONS and not differs) or (
            is_label and words.before(term).values
        ):
            continue
        use(term, relation)
        words.take("compared|short")
        if term.named:
            # "Below planned revenue" may be the only mention of the metric.
            twins = [
                n for n in names.quantities(reading.table) if _core(n) == _core(term.columns[0])
            ]
            words.append(
                Term(term.text, term.key, "word", columns=tuple(twins), named=True, used=not twins)
            )
        return term
    return None


def _core(name: str) -> frozenset[str]:
    return frozenset(names.standard(p) for p in names.parts(name) if p not in _OWN_PARTS)


def plan_columns(table: Table) -> list[str]:
    return [n for n, c in table.columns.items() if names.is_plan(n) and names.is_numeric(c)]


def planned_quantities(table: Table) -> list[str]:
    cores = {_core(name) for name in plan_columns(table)}
    numbers = [n for n, c in table.columns.items() if names.is_numeric(c) and not names.is_plan(n)]
    return [name for name in numbers if _core(name) in cores or _defined_plans(table, name)]


def _defined_plans(table: Table, actual: str) -> list[str]:
    """A workspace that divides a column by a plan has said whose plan that is."""
    ratios = (trees.trusted(metric.sql) for metric in table.metrics.values())
    sides = (
        (trees.columns_in(ratio.this), trees.columns_in(ratio.expression))
        for ratio in ratios
        if isinstance(ratio, exp.Div)
    )
    divisors = [bottom[0] for top, bottom in sides if top == [actual] and len(bottom) == 1]
    return [name for name in plan_columns(table) if name in divisors]


def expected_for(reading: Reading, metric: Metric, wording: str) -> Metric | None:
    """The metric with each column swapped for its plan. `None` when the table has no such plan."""
    plans = plan_columns(reading.table)
    times = {name for axis in reading.table.times for name in axis.columns}
    actuals = [name for name in trees.columns_in(metric.tree) if name not in times]
    bare = [name for name in plans if not _core(name)] if len(actuals) <= 1 else []
    said = {root(part) for part in names.parts(wording) if part in english.PLANS}
    swaps = {}
    for actual in actuals or [""]:
        options = [name for name in plans if _core(name) == _core(actual)]
        options = options or _defined_plans(reading.table, actual) or bare
        options = [n for n in options if said & {root(p) for p in names.parts(n)}] or options
        if not options:
            return None
        text = say("reading.which_plan", metric=metric.label)
        place = reading.choose(f"plan:{actual}", text, options) if len(options) > 1 else 0
        swaps[actual] = options[place or 0]
    first = next(iter(swaps.values()))
    label = next(part for part in names.parts(first) if part in english.PLANS)
    if not actuals or (isinstance(metric.tree, exp.Count) and first in bare):
        return Metric(exp.Sum(this=trees.column(first)), label)
    tree = metric.tree.copy()
    for node in list(tree.find_all(exp.Column)):
        node.replace(trees.column(swaps.get(node.name, node.name)))
    return Metric(tree, label)
