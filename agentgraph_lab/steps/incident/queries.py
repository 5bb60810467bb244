"""What a trace asks of the graph."""

import pandas as pd

from agentgraph_lab.analysis.incidents.log import Process, read_processes
from agentgraph_lab.analysis.incidents.seeds import suspects
from agentgraph_lab.analysis.incidents.signs import MEANINGS
from agentgraph_lab.chain import Goal
from agentgraph_lab.knowledge.graph import GraphQuery, Visit
from agentgraph_lab.knowledge.questions.incident.grounding import visits_to
from agentgraph_lab.steps.context import Context

# Edges of one type at one node, beyond which it is a hub.
MOST_EDGES = 300
_TYPES = {
    "Process": (
        *("SPAWNED", "INJECTED", "OPENED_TO_WRITE", "READ_MEMORY"),
        *("WROTE", "LOADED", "SET", "CONNECTED", "RESOLVED"),
    ),
    "File": ("WROTE", "RAN_FROM", "NAMED", "LOADED"),
    "Endpoint": ("CONNECTED",),
    "Domain": ("RESOLVED",),
    "Address": ("CALLED", "REACHED", "HAS_ADDRESS"),
    "Host": ("RAN", "REACHED", "HAS_ADDRESS", "CONFIGURED"),
}


def processes(context: Context) -> GraphQuery:
    """Those of the goal, or all."""
    return context.graph.nodes(context.goal.params.get("processes"), ["Process"])


def contacts(context: Context) -> GraphQuery:
    """Those that an address only called in to count here, and in no later round."""
    return _around(context, opening_frontier(context.goal), MOST_EDGES, "SERVED_BY")


def opening_frontier(goal: Goal) -> list[Visit]:
    visits = visits_to(goal.params["indicators"])
    if period := goal.params.get("period"):
        return [{**visit, "since": period[0], "until": period[1]} for visit in visits]
    return visits


def pivot_round(context: Context, frontier: list[Visit], most: int = MOST_EDGES) -> GraphQuery:
    return _around(context, frontier, most)


def _around(context: Context, frontier: list[Visit], most: int, *also: str) -> GraphQuery:
    wanted = {*also, *(kind for visit in frontier for kind in _TYPES[visit["label"]])}
    # A graph that was loaded from a short log may lack a type.
    types = [kind for kind in context.graph.model.types if kind in wanted]
    return context.graph.around(frontier, types, merge=True, most=most)


def prevalence(context: Context, commands: list[str]) -> GraphQuery:
    return context.graph.find(commands, ["Process"], ["command"], limit=10_000)


def in_scope(goal: Goal, process: Process) -> bool:
    hosts, users = goal.params.get("host"), goal.params.get("user")
    return (not hosts or process.host in hosts) and (not users or process.user in users)


def screen(context: Context, edges: pd.DataFrame) -> pd.DataFrame:
    """The processes with signs, the weightiest first."""
    listed = context.ancestors["all_processes"]
    if listed.frame is None or listed.cut:
        raise ValueError("the list of processes is missing or was cut; name an entity to trace")
    known = read_processes(listed.frame).processes
    since, until = map(pd.Timestamp, context.goal.params.get("period") or ("1970", "2200"))
    signs = {
        key: names
        for key, names in suspects(known, edges).items()
        if in_scope(context.goal, known[key]) and since <= (known[key].started or since) < until
    }
    frame = listed.frame[listed.frame["id"].isin(signs)].copy()
    frame.insert(3, "signs", [", ".join(signs[key]) for key in frame["id"]])
    frame.insert(4, "weight", [sum(MEANINGS[n].weight for n in signs[key]) for key in frame["id"]])
    return frame.sort_values(["weight", "id"], ascending=[False, True], ignore_index=True)
