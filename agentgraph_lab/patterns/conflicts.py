"""A pattern's edits give way where they would leave out what the question asks about."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from msgspec.structs import replace
from sqlglot import exp
from sqlglot.errors import SqlglotError

from agentgraph_lab.chain import Goal, Sentence, say
from agentgraph_lab.chain.pattern import Pattern, PatternEdit
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge import sql
from agentgraph_lab.knowledge.reading import trees
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.schema import Table
from agentgraph_lab.patterns import filling
from agentgraph_lab.sources.render import to_sql

_NOTE = "pattern.edit_conflicts"


def conflicts(pattern: Pattern, goal: Goal, asked: Asked) -> Iterator[Sentence]:
    """A note for each condition that must go. `without_conflicts` acts on these notes."""
    table = asked.schema[goal.table]
    for edit in pattern.edits:
        with suppress(InputError):
            for test in _tests(filling.filled_params(edit.params, goal).get("where")):
                if _contradicts(trees.parse(to_sql(test), table, "It"), goal, table, asked):
                    yield say(_NOTE, pattern=pattern.name, step=edit.step, text=to_sql(test))


def without_conflicts(edit: PatternEdit, goal: Goal) -> PatternEdit:
    """For an edit whose `$name`s are filled in."""
    gone = [n.args["text"] for n in goal.notes if n.key == _NOTE and n.args["step"] == edit.step]
    if not gone:
        return edit
    params = dict(edit.params)
    if kept := [test for test in _tests(params.pop("where")) if to_sql(test) not in gone]:
        params["where"] = to_sql(trees.all_of(kept))
    return replace(edit, params=params)


def _tests(where: object) -> list[trees.Tree]:
    if not isinstance(where, str):
        return []
    with suppress(SqlglotError):
        return trees.conjuncts(trees.trusted(where))
    return []


def _contradicts(test: trees.Tree, goal: Goal, table: Table, asked: Asked) -> bool:
    """Whether it leaves no row of the question, or none of a value that the question names."""

    def has_rows(*tests: exp.Expr) -> bool:
        return not asked.query(trees.select(table, trees.literal(1)).where(*tests).limit(1)).empty

    said = filling.conditions(goal)
    scopes: list[list[exp.Expr]] = [[*said]] if said else []
    for listed in (part for part in said if isinstance(part, exp.In)):
        scopes += [
            [exp.EQ(this=listed.this.copy(), expression=v.copy())] for v in listed.expressions
        ]
    if period := goal.params.get("period"):
        time, (start, end) = sql.parse(goal.params["time"]), map(datetime.fromisoformat, period)
        scopes.append([*said, sql.during(time, start, end)])
    return any(not has_rows(*scope, test) and has_rows(*scope) for scope in scopes)
