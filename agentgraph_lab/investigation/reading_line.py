"""The first line of every output: the question as understood, and as edits have narrowed it."""

from collections.abc import Sequence
from textwrap import shorten

from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Chain, Goal, Step, say
from agentgraph_lab.knowledge.queries.query_edits import all_of
from agentgraph_lab.knowledge.reading.params import KEYS
from agentgraph_lab.report.answer import narrowing_words
from agentgraph_lab.report.prose import messages, plain
from agentgraph_lab.report.snapshot import (
    Narrowing,
)

LONGEST_VALUE = 120


def narrowings(chain: Chain) -> list[Narrowing]:
    """Where edits have left rows out, so that a part is never read as the whole."""
    planned = [step for step in chain if step.lead.uses is not None]
    found: list[Narrowing] = []
    for step in chain:
        if not step.edited:
            continue
        if own := chain.own_filters(step):
            everywhere = all(set(own) <= set(other.filters) for other in planned)
            reach = "whole" if everywhere else "part"
            found.append({"step": step.id, "reach": reach, "filter": all_of(own)})
        if step.partial and step.lead.uses is not None:
            found.append({"step": step.id, "reach": "unknown", "filter": ""})
    return found


def reading(run: Run, goal: Goal, narrowed: Sequence[Narrowing]) -> str:
    labels = goal.labels
    if "understood" in labels:
        return plain(say("run.reading.understood", **labels))
    changed = {step.id: changes for step in run.now.chain if (changes := _graph_edits(step))}
    # The edit is spelt out, so there is no need to warn that it may have left something out.
    narrowed = [
        edit for edit in narrowed if edit["reach"] != "unknown" or edit["step"] not in changed
    ]
    # On a graph database, the goal's table is only the commonest type of edge.
    keys = ["metric" if "metric" in labels else "table" if run.source.has_tables else "server"]
    # A pattern's own parameter is shown when it has a message.
    keys += [key for key in labels if key not in KEYS and f"run.reading.{key}" in messages()]
    if "baseline" in labels:
        keys.append("periods")
    else:
        keys += [key for key in ("period", "expected") if key in labels]
    keys += [key for key in ("time", "dimensions") if key in labels]
    is_whole = not (narrowed or changed or goal.params.get("exclude"))
    keys += ["where"] if "where" in labels else ["all_rows"] * is_whole
    parts = [say(f"run.reading.{key}", table=goal.table, **labels) for key in keys]
    parts += [say("run.reading.edited", step=step, changes=text) for step, text in changed.items()]
    return " · ".join([*map(plain, parts), *map(narrowing_words, narrowed)])


def _graph_edits(step: Step) -> str:
    """The parameters that were changed on a graph's step, which the goal's labels do not know."""
    on_graph = step.lead.type in ("GraphAlgorithm", "PatternMatch")
    if not (on_graph and step.edited and step.query == step.proposed_query):
        return ""
    changes = {
        k: v for k, v in step.params.items() if k != "where" and v != step.lead.params.get(k)
    }
    texts = {k: ", ".join(map(str, v)) if isinstance(v, list) else v for k, v in changes.items()}
    return "; ".join(
        f"{key} = {shorten(str(text), LONGEST_VALUE, placeholder='…')}"
        for key, text in texts.items()
    )
