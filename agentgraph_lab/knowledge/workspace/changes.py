"""The changes that a review makes to a file's content, from Python or from a form."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.workspace.document import suggestion
from agentgraph_lab.knowledge.workspace.files import Contents
from agentgraph_lab.knowledge.workspace.writing import listed, plain, section

Content = dict[str, Any]


def describe(content: Content, table: str, column: str | None, fields: Mapping[str, Any]) -> None:
    keys = ("tables", table) if column is None else ("tables", table, "columns", column)
    _update(section(content, *keys), fields)


def set_metric(content: Content, name: str, fields: Mapping[str, Any]) -> None:
    if not isinstance(name, str) or not name.strip():
        raise InputError("A metric needs a name. Give it one.")
    _update(section(content, "metrics", name), fields)


def drop_metric(content: Content, name: str, was_proposed: bool) -> None:
    """Removing a proposal a second time is no mistake, so that a notebook can be run again."""
    metrics = content.get("metrics") or {}
    if name in metrics:
        del metrics[name]
    elif not was_proposed:
        raise InputError(f"There is no metric {name!r}. {suggestion(name, metrics)}")


def require_unused(contents: Contents, name: str) -> None:
    metrics, causal = contents.schema.metrics, contents.causal
    if name not in metrics:
        return
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    formulas = [n for n, other in metrics.items() if n != name and word.search(other.formula or "")]
    edges = [e for e in causal.edges if e.confirmed and name in (e.cause, e.effect)]
    patterns = [p for p in causal.analysis_patterns if p.defaults.get("metric") == name]
    uses = [
        *(f"the formula of {other}" for other in formulas),
        *(f"the edge {edge.cause} → {edge.effect}" for edge in edges),
        *(f"the layer {layer.name}" for layer in causal.layers if name in layer.metrics),
        *(f"the pattern {pattern.name}" for pattern in patterns),
    ]
    if uses:
        raise InputError(
            f"Nothing was changed. The metric {name} is used by {', '.join(uses)}. "
            "Change or remove each of those first."
        )


def confirm_edge(
    content: Content, cause: str, effect: str, sign: str | None, lag_days: int | None
) -> None:
    edge = _edge(content, cause, effect)
    if edge is None:
        edge = {"cause": cause, "effect": effect}
        listed(content, "edges").append(edge)
    given = {"sign": sign, "lag_days": lag_days, "confirmed": True}
    _update(edge, {name: value for name, value in given.items() if value is not None})


def reject_edge(content: Content, cause: str, effect: str, was_proposed: bool) -> None:
    edge = _edge(content, cause, effect)
    if edge is not None:
        content["edges"].remove(edge)
    elif not was_proposed:
        raise InputError(f"There is no edge from {cause} to {effect}. `edges()` lists them.")


def put(content: Content, key: str, entry: Content, identity: str) -> None:
    """In place of the entry with the same `identity`, or else last."""
    entries = listed(content, key)
    same = (place for place, other in enumerate(entries) if other[identity] == entry[identity])
    place = next(same, len(entries))
    entries[place : place + 1] = [entry]


def _edge(content: Content, cause: str, effect: str) -> Content | None:
    edges = content.get("edges") or []
    return next((e for e in edges if (e["cause"], e["effect"]) == (cause, effect)), None)


def _update(entry: Content, fields: Mapping[str, Any]) -> None:
    """A field that is emptied is removed."""
    for name, given in fields.items():
        try:
            value = plain(given.tolist() if isinstance(given, np.generic | np.ndarray) else given)
        except TypeError:
            raise InputError(f"`{name}` cannot be a {type(given).__name__}.") from None
        if value in (None, "", []):
            entry.pop(name, None)
        elif entry.get(name) != value:
            entry[name] = value
