"""Checks that a value is in its column, and offers near ones when it is not."""

from typing import Any

from sqlglot import exp

from agentgraph_lab.chain import say
from agentgraph_lab.knowledge.reading import names, trees
from agentgraph_lab.knowledge.reading.context import MOST_CHOICES, Reading, chosen
from agentgraph_lab.knowledge.reading.words import squash
from agentgraph_lab.knowledge.schema import Column


def held_value(reading: Reading, column: Column, given: Any) -> Any:
    """The value as the column holds it. One that is not there stands in until the user replies."""
    if (value := _find(reading, column, str(given))) is not None:
        return value
    texts = [str(value) for value in column.values]
    near = trees.nearest(str(given), texts) or texts[:MOST_CHOICES]
    key = f"value:{column.name}={given}"
    if reply := reading.replies.get(key):
        if (value := _find(reading, column, reply)) is not None:
            return value
        if (place := chosen(reply, near)) is not None:
            return column.values[texts.index(near[place])]
    text = say("reading.no_such_value", column=column.name, value=str(given))
    reading.ask(key, text, near, "unanswerable")
    return given


def _find(reading: Reading, column: Column, text: str) -> Any:
    wanted: Any = text
    if column.flag and text.lower() in ("true", "yes", "1", "false", "no", "0"):
        truth = text.lower() in ("true", "yes", "1")
        return truth if column.type == "boolean" else int(truth)
    if names.is_numeric(column):
        try:
            wanted = int(text) if text.isdecimal() else float(text)
        except ValueError:
            return None
    if wanted in column.values:
        return wanted
    if column.type == "text":
        alike = [v for v in column.values if str(v).casefold() == text.casefold()]
        alike = alike or [v for v in column.values if squash(str(v)) == squash(text) != ""]
        if len(alike) == 1:
            return alike[0]
    if column.complete or not (column.type == "text" or names.is_numeric(column)):
        return None
    subject = trees.column(column.name)
    if column.type == "text":
        test = trees.one_of(exp.Lower(this=subject.copy()), [text.lower(), text])
        lookup = trees.select(reading.table, subject).where(test).distinct().limit(MOST_CHOICES)
        found = list(reading.query(lookup).iloc[:, 0])
        return text if text in found else next(iter(found), None)
    finite = wanted == wanted and abs(wanted) < 1e18
    return wanted if finite and reading.has_rows(trees.one_of(subject, [wanted])) else None


def check_values(reading: Reading, condition: trees.Tree) -> None:
    """Grounds the values that a condition given as SQL asks a dimension to equal."""
    for test in list(condition.find_all(exp.EQ, exp.In)):
        if not isinstance(test.this, exp.Column) or test.find_ancestor(exp.Not):
            continue
        column = reading.table.columns[test.this.name]
        is_label = column.role in ("dimension", "id") or (column.reach and column.role == "other")
        if not is_label or column.type == "boolean":
            continue
        for node in list(test.expressions or [test.expression]):
            if isinstance(node, exp.Literal):
                node.replace(trees.literal(held_value(reading, column, node.name)))


def near_values(reading: Reading, text: str) -> dict[str, trees.Tree]:
    """Conditions on the values most like a word, by their wording."""
    options = {
        f"{column.name} = {value}": (column.name, value)
        for column in reading.table.columns.values()
        if column.type == "text" and column.role in ("dimension", "id")
        for value in column.values
    }
    near = trees.nearest(text, list(dict.fromkeys(str(v) for _, v in options.values())), cutoff=72)
    # A short code is inside many a longer word by chance, and a short word inside many a name.
    near = [v for v in near if min(len(v), len(text)) > 3 or abs(len(v) - len(text)) <= 1]
    return {
        label: trees.one_of(trees.column(name), [value])
        for wanted in near
        for label, (name, value) in options.items()
        if str(value) == wanted
    }
