"""Questions worth asking of some data. Each is read as it would be when asked, or left out."""

from collections.abc import Iterator
from datetime import timedelta

import pandas as pd

from agentgraph_lab.chain import Goal
from agentgraph_lab.errors import AgentGraphError
from agentgraph_lab.knowledge.graph import Graph, find_graph
from agentgraph_lab.knowledge.money import Money, end_columns
from agentgraph_lab.knowledge.questions.incident.cues import is_process_log
from agentgraph_lab.knowledge.reading import names
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.schema import Table
from agentgraph_lab.knowledge.setup.survey import Survey
from agentgraph_lab.knowledge.setup.wording import groupings, rows_noun, spaced
from agentgraph_lab.patterns import read_question

_MOST_TABLES = 4
_SUBJECTS = 2
_FEWEST_ROWS = 50
_OF_A_GRAPH = ("Which nodes are most central?", "How many connected components are there?")
_OF_AN_ACCOUNT = {"out": "Where did the money from account {} go?", "in": "Who funded account {}?"}

# A question, the pattern that it is meant for, and the table that it is about.
Idea = tuple[str, str, str | None]


def suggestions(survey: Survey) -> pd.DataFrame:
    """The workspace's own questions first, then some about its graph and its main tables."""
    tables = sorted(survey.schema.values(), key=lambda t: (not t.times, -t.rows))[:_MOST_TABLES]
    ideas: list[Idea] = [(e.question, e.pattern, None) for e in survey.domain.examples if e.pattern]
    graph = find_graph(survey.source, survey.schema, survey.domain)
    ideas += _of_a_graph(graph, survey) if graph else ()
    if survey.source.has_tables and not is_process_log(graph):
        ideas += [idea for table in tables for idea in _ideas(table, end_columns(graph))]
    found = {}
    for question, pattern, table in ideas:
        goal = _goal(question, survey, graph)
        if goal and (table is None or (goal.table == table and goal.pattern in _alike(pattern))):
            found[question] = {"question": question, "pattern": goal.pattern, "table": goal.table}
    return pd.DataFrame(found.values(), columns=["question", "pattern", "table"])


def _of_a_graph(graph: Graph, survey: Survey) -> Iterator[Idea]:
    if is_process_log(graph):
        yield "Is there anything suspicious in this log?", "incident-trace", None
    if types := Money.of(graph).types:
        yield "Which accounts take part in money laundering patterns?", "fund-flow", None
        degrees = survey.query(graph.degrees(None, types))
        # The largest transfers make a trail worth following.
        degrees = degrees.assign(mean=degrees["amount"] / degrees["edges"])
        for direction, question in _OF_AN_ACCOUNT.items():
            side = degrees[degrees["direction"] == direction].sort_values(["mean", "id"])
            for account in side.dropna(subset="mean")["id"].tail(1):
                yield question.format(account), "fund-flow", None
    for question in _OF_A_GRAPH:
        yield question, "graph", None


def _alike(pattern: str) -> tuple[str, ...]:
    return (pattern, "causal-trace") if pattern == "explain-change" else (pattern,)


def _goal(question: str, survey: Survey, graph: Graph | None) -> Goal | None:
    try:
        asked = Asked(
            question,
            survey.schema,
            survey.query,
            domain=survey.domain,
            find_graph=lambda: graph,
            has_tables=survey.source.has_tables,
        )
        reading = read_question(asked)
    except AgentGraphError:
        return None
    return reading if isinstance(reading, Goal) else None


def _ideas(table: Table, ends: set[str]) -> Iterator[Idea]:
    # An amount says more than a count or an average.
    metrics = sorted(table.metrics.values(), key=lambda m: not m.sql.upper().startswith("SUM("))
    quantities = [spaced(name) for name in names.quantities(table) if name not in ends]
    subjects = [metric.label for metric in metrics] or quantities
    subjects = subjects[:_SUBJECTS] or [f"the number of {rows_noun(table.name)}"]
    groups, period = groupings(table), _last_period(table)
    is_large = table.rows >= _FEWEST_ROWS
    if period and is_large:
        for subject in subjects:
            yield f"Why did {subject} change in {period}?", "explain-change", table.name
        yield f"What is the trend in {subjects[0]}?", "trend", table.name
    for subject, group in zip(subjects, groups, strict=False):
        yield f"Show {subject} by {spaced(group.name)}", "summarize", table.name
    for group in [g for g in groups if g.type == "text" and len(g.values) > 1 and is_large][:1]:
        one, other = group.values[:2]
        yield f"Compare {subjects[0]} between {one} and {other}", "compare", table.name
    if quantities and groups and is_large:
        yield f"What drives {quantities[0]}?", "drivers", table.name


def _last_period(table: Table) -> str | None:
    """The last whole month, if there is another before it."""
    if not table.times:
        return None
    axis = table.times[0]
    if axis.grain in ("quarter", "year"):
        return str(axis.last.year) if axis.first.year < axis.last.year else None
    end = axis.last if axis.grain == "month" else axis.last + timedelta(days=1)
    month = end if axis.grain == "month" else end.replace(day=1) - timedelta(days=1)
    has_earlier = (axis.first.year, axis.first.month) < (month.year, month.month)
    return f"{month:%B %Y}" if has_earlier else None
