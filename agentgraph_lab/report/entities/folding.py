"""An evidence graph cut to a size that can be read: what is left out becomes "N more" nodes."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Hashable, Mapping, Sequence
from heapq import heapify, heappop, heappush

from agentgraph_lab.chain.step import digest
from agentgraph_lab.report.layering import neighbours
from agentgraph_lab.report.snapshot import EntityData, EvidenceData, LinkData

RANKS = {"start": 0, "culprit": 0, "path": 2, "found": 3, "background": 4, "more": 5}
ON_MAIN_LINK = 1
LARGEST_FAN, KEPT_OF_FAN = 6, 4
MOST_EVENTS = 60
LINKS_PER_NODE = 2
MIXED = "other"


def folded(whole: EvidenceData, most: int) -> EvidenceData:
    """At most `most` nodes. The main path gives way last, and only if it alone is too long."""
    nodes, links = {node["id"]: node for node in whole["entities"]}, whole["links"]
    rank = {id: RANKS[node["state"]] for id, node in nodes.items()}
    weight: dict[str, float] = defaultdict(float)
    for link in links:
        for end in (link["source"], link["target"]):
            weight[end] += link["weight"]
            rank[end] = min(rank[end], ON_MAIN_LINK) if link["main"] else rank[end]
    near = neighbours(nodes, ((link["source"], link["target"]) for link in links))
    groups = _fans(nodes, links, rank, weight)
    hidden = {id for group in groups for id in group}
    order = [id for id in _best_first(near, rank, weight) if id not in hidden]
    if len(order) + len(groups) > most:
        main = sum(rank[id] <= RANKS["path"] for id in order)
        order = order[: min(max(most - most // 6, main), most - 1)]
        groups = _by_nearest(order, near, most - len(order))
    kept = set(order)
    shown = [node for id, node in nodes.items() if id in kept]
    drawn = [link for link in links if link["source"] in kept and link["target"] in kept]
    joins: list[LinkData] = []
    for group in groups:
        shown.append(_more([nodes[id] for id in group]))
        joins += _links_of(group, shown[-1]["id"], links, kept)
    room = max(LINKS_PER_NODE * most - len(joins), 0)
    best = _best_links(drawn, room)
    told = sorted(range(len(whole["events"])), key=lambda n: _event_rank(whole, n, rank))
    return {
        **whole,
        "entities": shown,
        "links": best + joins,
        "events": [whole["events"][n] for n in sorted(told[: min(MOST_EVENTS, most)])],
        "links_left_out": whole["links_left_out"] + len(drawn) - len(best),
        "events_left_out": whole["events_left_out"] + len(told[min(MOST_EVENTS, most) :]),
    }


def _event_rank(graph: EvidenceData, number: int, rank: Mapping[str, int]) -> tuple[int, int]:
    """Among equals, from both ends inwards, so that a long story keeps its origin and impact."""
    events = graph["events"]
    return rank.get(events[number]["entity"], RANKS["more"]), min(number, len(events) - 1 - number)


def _fans(
    nodes: Mapping[str, EntityData],
    links: Sequence[LinkData],
    rank: Mapping[str, int],
    weight: Mapping[str, float],
) -> list[list[str]]:
    """The lesser members of each large set of nodes that have one type and the same neighbours."""
    ties: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for link in links:
        ties[link["source"]].add(("to", link["target"]))
        ties[link["target"]].add(("from", link["source"]))
    alike: dict[Hashable, list[str]] = defaultdict(list)
    for id, node in nodes.items():
        if rank[id] > RANKS["path"]:
            alike[node["type"], frozenset(ties[id])].append(id)
    return [
        sorted(group, key=lambda id: (rank[id], -weight[id]))[KEPT_OF_FAN:]
        for group in alike.values()
        if len(group) > LARGEST_FAN
    ]


def _best_first(
    near: Mapping[str, list[str]], rank: Mapping[str, int], weight: Mapping[str, float]
) -> list[str]:
    """By rank, and within one outwards from those before, so that what is kept hangs together."""
    unreached = len(near)
    waiting = [(rank[id], unreached, -weight[id], n, id) for n, id in enumerate(near)]
    heapify(waiting)
    taken: dict[str, None] = {}
    while waiting:
        _, hops, _, _, id = heappop(waiting)
        if id not in taken:
            taken[id] = None
            hops = 1 if hops == unreached else hops + 1
            for n, other in enumerate(near[id]):
                if other not in taken:
                    # A hub's many neighbours count as further off, or they would take every place.
                    far = min(hops + len(near[id]) // LARGEST_FAN, unreached - 1)
                    heappush(waiting, (rank[other], far, -weight[other], n, other))
    return list(taken)


def _by_nearest(kept: Sequence[str], near: Mapping[str, list[str]], most: int) -> list[list[str]]:
    """The others, grouped by the kept node that they hang from. The last group takes the rest."""
    anchor, waiting = {id: id for id in kept}, deque(kept)
    groups: dict[str, list[str]] = defaultdict(list)
    while waiting:
        for other in near[id := waiting.popleft()]:
            if other not in anchor:
                anchor[other] = anchor[id]
                groups[anchor[id]].append(other)
                waiting.append(other)
    largest = sorted(groups.values(), key=len, reverse=True)
    apart = [id for id in near if id not in anchor]
    if not apart and len(largest) <= most:
        return largest
    return [*largest[: most - 1], [id for group in largest[most - 1 :] for id in group] + apart]


def _more(members: Sequence[EntityData]) -> EntityData:
    types = {member["type"] for member in members}
    return {
        "id": f"more {digest(members[0]['id'])}",
        "type": types.pop() if len(types) == 1 else MIXED,
        "name": "",
        "state": "more",
        "count": sum(member.get("count", 1) for member in members),
    }


def _links_of(
    group: Sequence[str], name: str, links: Sequence[LinkData], kept: Collection[str]
) -> list[LinkData]:
    """Those that most of its members share."""
    members = set(group)
    ties: Counter[tuple[str, str, str, bool]] = Counter()
    for link in links:
        if link["source"] in members and link["target"] in kept:
            ties[name, link["target"], link["type"], link["main"]] += 1
        elif link["target"] in members and link["source"] in kept:
            ties[link["source"], name, link["type"], link["main"]] += 1
    return [
        {"source": source, "target": target, "type": type, "label": "", "weight": 0, "main": main}
        for place, ((source, target, type, main), count) in enumerate(ties.most_common(2))
        if place == 0 or 2 * count > len(group)
    ]


def _best_links(links: Sequence[LinkData], most: int) -> list[LinkData]:
    """The main ones, then one for each node that would have none, then the heaviest."""
    order = sorted(range(len(links)), key=lambda n: (not links[n]["main"], -links[n]["weight"]))
    reached: set[str] = set()
    spare: set[int] = set()
    for number in order:
        ends = {links[number]["source"], links[number]["target"]}
        if ends <= reached and not links[number]["main"]:
            spare.add(number)
        reached |= ends
    return [links[n] for n in sorted(sorted(order, key=spare.__contains__)[:most])]
