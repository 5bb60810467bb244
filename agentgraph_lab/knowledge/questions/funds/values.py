"""A condition from the values of transfers that a question names, such as a channel."""

import re

from sqlglot import exp

from agentgraph_lab.knowledge.money import Money
from agentgraph_lab.knowledge.questions.common import blanked
from agentgraph_lab.knowledge.questions.funds import cues
from agentgraph_lab.knowledge.questions.funds.accounts import ORDINARY
from agentgraph_lab.knowledge.reading import trees
from agentgraph_lab.knowledge.schema import Table
from agentgraph_lab.sources.render import to_sql


def take_values(text: str, table: Table, money: Money) -> tuple[str | None, str]:
    """The condition, and the text without its words."""
    tests: list[exp.Expr] = []
    own = {name for edge in money.model.typed(money.types) for name in edge.properties}
    for name, column in table.own_columns.items():
        if name not in own or column.type != "text" or not column.is_listed:
            continue
        picked: dict[bool, list[str]] = {}
        for value in sorted(filter(None, column.values), key=len, reverse=True):
            if match := _find(value, text):
                picked.setdefault(cues.is_left_out(text, match.start()), []).append(value)
                text = blanked(text, *match.span())
        for negated, values in picked.items():
            # A list, whose opposite keeps the rows with no value and can be put in Cypher.
            listed = trees.column(name).isin(*values)
            tests.append(trees.opposite(listed) if negated else trees.one_of(listed.this, values))
    return to_sql(exp.and_(*tests)) if tests else None, text


def _find(value: str, text: str) -> re.Match[str] | None:
    """An everyday word such as "cash" is a value only by its capitals or its place."""
    spelled = "[ _-]".join(map(re.escape, re.split("[ _-]", value)))
    word = rf"(?<![A-Za-z0-9_]){spelled}(?![A-Za-z0-9_])"
    either_number = rf"(?<![A-Za-z0-9_]){spelled}s?(?![A-Za-z0-9_])"
    if len(value) >= 3 and value.lower() not in ORDINARY:
        return re.search(either_number, text, re.IGNORECASE)
    if not value.islower() and (match := re.search(either_number, text)):
        return match
    if value.lower() in ("a", "in", "to", "all", "any", "no", "or"):
        return None
    placed = rf"{word}(?= {cues.TRANSFERS}\b)|(?:(?<=only )|(?<=by )|(?<=ing )|(?<=without )){word}"
    return re.search(placed, text, re.IGNORECASE)
