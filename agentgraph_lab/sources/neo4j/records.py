"""Records as a table of plain columns. A node, a relationship or a map is spread over several."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

import pyarrow as pa
from neo4j.graph import Node, Path, Relationship
from neo4j.spatial import Point
from neo4j.time import Date, DateTime, Duration, Time

from agentgraph_lab.sources.names import unique_names

_PLAIN = {str, int, float, bool, type(None)}
_NAMING = ("name", "title", "id")
_DAYS_IN_A_MONTH = 30
# Nodes by their element ids.
Fetch = Callable[[list[str]], Mapping[str, Node]]


def to_table(keys: Sequence[str], rows: Sequence[Sequence[Any]], fetch: Fetch) -> pa.Table:
    """A result that is only paths has a row for each hop, and a lone node needs no prefix."""
    columns = {key: [row[place] for row in rows] for place, key in enumerate(keys)}
    ends = _ends(columns, fetch)
    if len(keys) == 1 and rows and all(isinstance(row[0], Path) for row in rows):
        hops = [hop for n, row in enumerate(rows, 1) for hop in _hops(n, row[0], ends)]
        columns = {keys[0]: hops}
    named: list[tuple[str, list[Any]]] = []
    for key, values in columns.items():
        kinds = set(map(type, values)) - {type(None)}
        if kinds and all(issubclass(kind, Node | Relationship | dict) for kind in kinds):
            records = [_fields(value, ends) for value in values]
            fields = list(dict.fromkeys(name for record in records for name in record))
            prefix = f"{key}_" if len(keys) > 1 else ""
            named += [(prefix + name, [r.get(name) for r in records]) for name in fields]
        else:
            named.append((key, values))
    arrays = [_array(values) for _, values in named]
    return pa.table(arrays, names=unique_names(name for name, _ in named))


def native(value: Any) -> Any:
    """Times lose their zone, as in every source. A node is its name, and a path is text."""
    if isinstance(value, Date | DateTime):
        moment = value.to_native()
        return moment.replace(tzinfo=None) if isinstance(moment, datetime) else moment
    if isinstance(value, Duration):
        days = value.months * _DAYS_IN_A_MONTH + value.days
        return timedelta(days, value.seconds, value.nanoseconds // 1000)
    if isinstance(value, Time):
        return value.iso_format()
    if isinstance(value, Point | list):
        return [native(item) for item in value]
    if isinstance(value, dict):
        return json.dumps({k: native(v) for k, v in value.items()}, default=str, sort_keys=True)
    if isinstance(value, Node):
        return _name(value)
    if isinstance(value, Relationship):
        return value.type
    if isinstance(value, Path):
        return _path_text(value)
    return value if type(value) in _PLAIN else str(value)


def _ends(columns: Mapping[str, list[Any]], fetch: Fetch) -> Mapping[str, Node]:
    """A relationship comes with no more than the ids of its ends."""
    links = [v for values in columns.values() for v in values if isinstance(v, Relationship)]
    bare = {node.element_id for link in links for node in link.nodes if node is not None}
    return fetch(sorted(bare)) if bare else {}


def _name(node: Node) -> str:
    keys = {key.lower(): key for key in sorted(node)}
    texts = [key for key in keys.values() if isinstance(node[key], str)]
    named = [keys[key] for key in _NAMING if key in keys] + texts
    return str(node[named[0]]) if named else node.element_id


def _label(node: Node) -> str:
    return ":".join(sorted(node.labels))


def _fields(value: Any, ends: Mapping[str, Node]) -> dict[str, Any]:
    if value is None or isinstance(value, dict):
        return dict(value or {})
    if isinstance(value, Node):
        own = {"label": _label(value)}
    else:
        source, target = (ends.get(node.element_id, node) for node in value.nodes)
        own = {"source_label": _label(source), "source": _name(source), "type": value.type}
        own |= {"target_label": _label(target), "target": _name(target)}
    keys = sorted(value, key=lambda key: (key.lower() not in _NAMING, key))
    held = {f"its_{key}" if key in own else key: value[key] for key in keys}
    # What names a node comes first, which is where prose and charts look for it.
    return held | own if isinstance(value, Node) else own | held


def _hops(number: int, path: Path, ends: Mapping[str, Node]) -> Iterator[dict[str, Any]]:
    if not path.relationships:
        alone = path.start_node
        yield {"path": number, "hop": 0, "source_label": _label(alone), "source": _name(alone)}
    for hop, link in enumerate(path.relationships, 1):
        yield {"path": number, "hop": hop} | _fields(link, ends)


def _path_text(path: Path) -> str:
    text = _name(path.start_node)
    for link, node in zip(path.relationships, path.nodes[1:], strict=True):
        forwards = link.end_node is not None and link.end_node.element_id == node.element_id
        text += f" -[{link.type}]-> " if forwards else f" <-[{link.type}]- "
        text += _name(node)
    return text


def _array(values: list[Any]) -> pa.Array:
    if not set(map(type, values)) <= _PLAIN:
        values = [native(value) for value in values]
    kinds = set(map(type, values)) - {type(None)}
    if len(kinds) == 1 or kinds == {int, float}:
        try:
            return pa.array(values)
        except (pa.ArrowException, OverflowError, TypeError):
            pass
    return pa.array([None if value is None else str(value) for value in values], pa.string())
