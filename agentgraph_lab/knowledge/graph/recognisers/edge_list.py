"""Tables in which each row links two things of one kind, with perhaps a table of those things."""

import re
from itertools import combinations, product

from sqlglot import exp

from agentgraph_lab.knowledge.domain import EdgeMapping, End, GraphMapping, NodeMapping
from agentgraph_lab.knowledge.graph.recognisers import LookUp
from agentgraph_lab.knowledge.schema import Column, Schema, Table
from agentgraph_lab.knowledge.sql import column, select, sql
from agentgraph_lab.sources.names import names_a_code, names_a_quantity, vocabulary, words
from agentgraph_lab.sources.render import to_sql

_SOURCES = vocabulary(
    "source src from sender sending payer payor origin orig originator originating ordering debtor "
    "debit remitter caller follower citing parent start head"
)
_TARGETS = vocabulary(
    "target tgt dst dest destination to receiver receiving recipient payee beneficiary bene benef "
    "creditor credit callee followee followed cited child end tail counterparty"
)
_CHINESE_SOURCES = ("付款", "转出", "汇款", "发送", "来源", "起点", "源")
_CHINESE_TARGETS = ("收款", "转入", "接收", "目标", "终点", "对方", "对手")
_SUPERIORS = vocabulary("manager mgr supervisor boss reports mentor referrer referred parent")
_CHINESE_SUPERIORS = ("上级", "经理", "主管", "推荐人")
_FILLERS = vocabulary("id no nr num number key code name a b")
_ROLE_WORDS = vocabulary("to by line direct email")
AMOUNTS = (
    vocabulary("amount amt"),
    vocabulary("value sum total paid usd eur gbp"),
    vocabulary("weight volume bytes count"),
)
STEPS = vocabulary("time step timestamp ts tick day period round epoch t")
NAMES = vocabulary("name title label")
# Of the values at the end that has fewer, the share that the other end must have too.
_SHARED = 0.3
_LISTED = 0.8


def edge_lists(schema: Schema, query: LookUp) -> GraphMapping | None:
    trees = {name: pair for name, table in schema.items() if (pair := _upwards(table, query))}
    flat = {name: table for name, table in schema.items() if name not in trees}
    pairs = {name: pair for name, table in flat.items() if (pair := _ends(table, query))}
    if trees and not pairs:
        return _hierarchies(schema, trees)
    others = [table for name, table in schema.items() if name not in pairs]
    nodes: list[NodeMapping] = []
    edges = []
    for name, (source, target) in pairs.items():
        table = schema[name]
        listed = _node_table(table, source, others, query)
        label = _label(listed[0].name if listed else _stem(source, target), table)
        if listed and all(node.table != listed[0].name for node in nodes):
            nodes.append(_nodes(label, *listed))
        edges.append(_edges(table, label, source, target))
    return GraphMapping(tuple(nodes), tuple(edges)) if edges else None


def _upwards(table: Table, query: LookUp) -> tuple[Column, Column] | None:
    """A table's key, and the column that names the row above, as a manager is."""
    able = [c for c in table.own_columns.values() if c.type in ("text", "integer", "float")]
    above = [c for c in able if c.distinct and not c.flag and _names_a_superior(c)]
    keys = [c for c in able if c.distinct == table.rows and c not in above and not _side(c)]
    keys = [c for c in keys if c.type == "text" or (c.type == "integer" and names_a_code(c.name))]
    for upper, key in product(above, keys[:3]):
        alike = (upper.type == "text") == (key.type == "text")
        if alike and _share(table, upper, table, key, query) >= _LISTED:
            return key, upper
    return None


def _names_a_superior(found: Column) -> bool:
    parts = set(words(found.name))
    # `reports` alone, or `manager_rating`, holds a number and no one's id.
    is_whole = parts != {"reports"} and not parts - _SUPERIORS - _FILLERS - _ROLE_WORDS
    is_chinese = any(word in found.name for word in _CHINESE_SUPERIORS)
    return is_chinese or (bool(parts & _SUPERIORS) and (is_whole or names_a_code(found.name)))


def _hierarchies(schema: Schema, trees: dict[str, tuple[Column, Column]]) -> GraphMapping:
    nodes, edges = [], []
    for name, (key, upper) in trees.items():
        label = _label(" ".join(w for w in words(key.name) if w not in _FILLERS), schema[name])
        label = _label(name, schema[name]) if label == "Node" and name != "data" else label
        kind = "_".join(word for word in words(upper.name) if word not in _FILLERS).upper()
        nodes.append(_nodes(label, schema[name], key))
        edges.append(EdgeMapping(kind, name, End(label, key.name), End(label, _id(upper))))
    return GraphMapping(tuple(nodes), tuple(edges))


def _ends(table: Table, query: LookUp) -> tuple[Column, Column] | None:
    """The best named pair of columns, and of those the one that tells the most things apart."""
    able = [found for found in table.own_columns.values() if _could_identify(found)]
    ranked = []
    for first, second in combinations(able, 2):
        if (first.type == "text") != (second.type == "text"):
            continue
        sides = _side(first), _side(second)
        alike = _rest(first) == _rest(second)
        named = set(sides) == {1, -1}
        if named or (alike and (_rest(first) or _is_lettered(first))) or sum(map(abs, sides)) == 1:
            pair = (first, second) if sides[0] >= sides[1] else (second, first)
            ranked.append(((named, min(first.distinct, second.distinct), alike), pair))
    ranked.sort(key=lambda entry: entry[0], reverse=True)
    for (named, _, alike), (source, target) in ranked[:5]:
        # Small numbers are shared by chance, so their names must say that they identify.
        coded = source.type == "text" or all(_names_a_thing(end) for end in (source, target))
        fewer, more = sorted((source, target), key=lambda end: end.distinct)
        if named and alike and (coded or not _rest(source)):
            return source, target
        if (coded or named) and _share(table, fewer, table, more, query) >= _SHARED:
            return source, target
    return None


def _could_identify(found: Column) -> bool:
    if found.role in ("time", "time_part") or found.flag or not found.distinct:
        return False
    if found.type == "float":
        # Whole numbers with a gap among them, as pandas keeps them.
        is_whole = float(found.minimum).is_integer() and float(found.maximum).is_integer()
        return bool(found.nulls and is_whole and _side(found) and not _rest(found) - {"node"})
    measures = names_a_quantity(" ".join(sorted(_rest(found)))) or _rest(found) & STEPS
    return found.type in ("text", "integer") and not measures


def _names_a_thing(found: Column) -> bool:
    things = {"node", "account", "acct", "user", "vertex"}
    return names_a_code(found.name) or bool(things & _rest(found))


def _is_lettered(found: Column) -> bool:
    return bool(re.search(r"(\d|_[ab])$", found.name.lower()))


def _side(found: Column) -> int:
    parts = set(words(found.name))
    leaves = bool(parts & _SOURCES) or any(word in found.name for word in _CHINESE_SOURCES)
    enters = bool(parts & _TARGETS) or any(word in found.name for word in _CHINESE_TARGETS)
    return leaves - enters


def _rest(found: Column) -> set[str]:
    name = re.sub("|".join((*_CHINESE_SOURCES, *_CHINESE_TARGETS)), " ", found.name)
    return set(words(name)) - _SOURCES - _TARGETS - _FILLERS


def _stem(source: Column, target: Column) -> str:
    return " ".join(word for word in words(source.name) if word in _rest(source) & _rest(target))


def _label(stem: str, table: Table) -> str:
    parts = words(re.sub(r"ies$", "y", stem) if stem.endswith("ies") else stem)
    if parts and not parts[-1].endswith(("ss", "us")):
        parts[-1] = parts[-1].removesuffix("s")
    holds_money = any(AMOUNTS[0] & set(words(name)) for name in table.own_columns)
    return "".join(map(str.capitalize, parts)) or ("Account" if holds_money else "Node")


def _share(table: Table, of: Column, other: Table, among: Column, query: LookUp) -> float:
    there = select(other.name, {among.name: column(among.name)}).subquery()
    shared = select(table.name, {"shared": sql("COUNT(DISTINCT $x)", x=column(of.name))})
    found = query(shared.where(exp.In(this=column(of.name), query=there)))
    return int(found["shared"].iloc[0]) / of.distinct


def _node_table(
    table: Table, end: Column, others: list[Table], query: LookUp
) -> tuple[Table, Column] | None:
    keys = [
        (other, key)
        for other in others
        for place, key in enumerate(other.own_columns.values())
        if key.type in ("text", "integer") and (key.type == "text") == (end.type == "text")
        if key.distinct >= max(0.9 * other.rows, _LISTED * end.distinct)
        if place == 0 or key.type == "text" or key.role == "id" or other.key == (key.name,)
    ]
    # Any table's row numbers hold small ids, so one that is named like the end comes first.
    keys.sort(key=lambda pair: not any(w in pair[0].name + pair[1].name for w in _rest(end)))
    return next((pair for pair in keys if _share(table, end, *pair, query) >= _LISTED), None)


def _nodes(label: str, table: Table, key: Column) -> NodeMapping:
    rest = [found for found in table.own_columns.values() if found is not key]
    names = [c.name for c in rest if c.type == "text" and NAMES & set(words(c.name)[-1:])]
    name = min(names, key=len, default=None)
    properties = {c.name: c.name for c in rest if c.name != name and c.type != "other"}
    return NodeMapping(label, table.name, key.name, name, properties)


def _edges(table: Table, label: str, source: Column, target: Column) -> EdgeMapping:
    rest = [c for c in table.own_columns.values() if c not in (source, target)]
    numbers = [c for c in rest if c.type in ("integer", "float") and not names_a_code(c.name)]
    amounts = [c.name for kind in AMOUNTS for c in numbers if kind & set(words(c.name))]
    amount = next(iter(amounts + [c.name for c in numbers if "金额" in c.name]), None)
    axes = [axis for axis in table.times if set(axis.columns) <= set(table.own_columns)]
    steps = [c.name for c in numbers if STEPS & set(words(c.name)[-1:]) and c.name != amount]
    time = axes[0].sql if axes else next(iter(steps), None)
    used = {amount, *(axes[0].columns if axes else [time])}
    return EdgeMapping(
        type=re.sub(r"\W+", "_", table.name).upper(),
        table=table.name,
        source=End(label, _id(source)),
        target=End(label, _id(target)),
        time=time,
        amount=amount,
        properties={c.name: c.name for c in rest if c.name not in used and c.type != "other"},
    )


def _id(end: Column) -> str:
    whole = sql("CAST($x AS BIGINT)", x=column(end.name))
    return to_sql(whole) if end.type == "float" else end.name


RECOGNISERS = {"edge list": edge_lists}
