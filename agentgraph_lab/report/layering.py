"""A directed graph in layers, with few crossings and straight links."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from statistics import fmean, median

Pair = tuple[str, str]


def components(ids: Iterable[str], pairs: Iterable[Pair]) -> list[list[str]]:
    """Both they and their members are in the order of `ids`."""
    near = neighbours(ids, pairs)
    first: dict[str, str] = {}
    groups: dict[str, list[str]] = {}
    for id in near:
        waiting = [id]
        while waiting:
            if (reached := waiting.pop()) not in first:
                first[reached] = id
                waiting += near[reached]
        groups.setdefault(first[id], []).append(id)
    return list(groups.values())


def neighbours(ids: Iterable[str], pairs: Iterable[Pair]) -> dict[str, list[str]]:
    near: dict[str, list[str]] = {id: [] for id in ids}
    for one, other in pairs:
        near[one].append(other)
        near[other].append(one)
    return near


def layers(
    ids: Sequence[str], pairs: Sequence[Pair], share: Mapping[str, float] | None = None
) -> dict[str, int]:
    """A link points to a later layer, unless it closes a loop.

    `share` is how much of a layer each fills. A full one spills over, the last of `ids` first.
    """
    order = {id: place for place, id in enumerate(_causes_first(ids, pairs))}
    near = neighbours(ids, pairs)
    before = {id: [other for other in near[id] if order[other] < order[id]] for id in ids}
    takes = {id: min(share[id], 1) if share else 0 for id in ids}
    layer: dict[str, int] = {}
    filled: dict[int, float] = defaultdict(float)

    def put(id: str, number: int, step: int) -> None:
        while filled[number] + takes[id] > 1 + 1e-9:
            number += step
        layer[id] = number
        filled[number] += takes[id]

    for _ in ids:
        id = next(id for id in ids if id not in layer and all(o in layer for o in before[id]))
        put(id, max((layer[other] + 1 for other in before[id]), default=0), 1)
    for id in reversed(order):
        later = [layer[other] - 1 for other in near[id] if order[other] > order[id]]
        if len(later) > len(before[id]):
            filled[layer[id]] -= takes[id]
            put(id, min(later), -1)
    used = {number: place for place, number in enumerate(sorted(set(layer.values())))}
    return {id: used[layer[id]] for id in ids}


def _causes_first(ids: Sequence[str], pairs: Sequence[Pair]) -> list[str]:
    after: dict[str, list[str]] = {id: [] for id in ids}
    for source, target in pairs:
        after[source].append(target)
    targets = {target for _, target in pairs}
    seen: set[str] = set()
    finished: list[str] = []
    waiting = [(id, False) for id in sorted(ids, key=lambda id: id in targets)[::-1]]
    while waiting:
        id, done = waiting.pop()
        if done:
            finished.append(id)
        elif id not in seen:
            seen.add(id)
            waiting += [(id, True), *((target, False) for target in reversed(after[id]))]
    return finished[::-1]


def ordered(layer: Mapping[str, int], pairs: Sequence[Pair]) -> list[list[str]]:
    """Each goes level with its neighbours, in sweeps to and fro, to lessen crossings."""
    stacks: list[list[str]] = [[] for _ in range(max(layer.values()) + 1)]
    for id, number in layer.items():
        stacks[number].append(id)
    near = neighbours(layer, pairs)
    for sweep in (stacks, stacks[::-1]) * 4:
        for fixed, stack in pairwise(sweep):
            level = {id: (n + 0.5) / len(fixed) for n, id in enumerate(fixed)}
            wish = {
                id: fmean([level[o] for o in near[id] if o in level] or [(n + 0.5) / len(stack)])
                for n, id in enumerate(stack)
            }
            stack.sort(key=wish.__getitem__)
    return stacks


def levelled(
    stacks: Sequence[Sequence[str]], pairs: Sequence[Pair], room: Mapping[str, tuple[float, float]]
) -> dict[str, float]:
    """Places within layers. Each keeps `room` before and after; a repeated pair pulls more."""
    near = neighbours(room, pairs)
    span = max(sum(sum(room[id]) for id in stack) for stack in stacks)
    place: dict[str, float] = {}

    def settle(stack: Sequence[str], fixed: Sequence[str]) -> None:
        ends = list(accumulate(sum(room[id]) for id in stack))
        packed = [end - room[id][1] for id, end in zip(stack, ends, strict=True)]
        slack, wishes = span - ends[-1], []
        for id, least in zip(stack, packed, strict=True):
            pulls = [place[other] for other in near[id] if other in fixed]
            wish = median(pulls) if pulls else place.get(id, least + slack / 2)
            wishes.append((wish - least, len(pulls) or 0.01))
        for id, least, shift in zip(stack, packed, _rising(wishes), strict=True):
            place[id] = least + min(max(shift, 0), slack)

    for stack in stacks:
        settle(stack, ())
    for sweep in (stacks[::-1], stacks) * 3:
        for fixed, stack in pairwise(sweep):
            settle(stack, fixed)
    return place


def _rising(wishes: Iterable[tuple[float, float]]) -> list[float]:
    """The nearest values to these weighted ones that never fall."""
    pools: list[tuple[float, float, int]] = []
    for value, weight in wishes:
        count = 1
        while pools and pools[-1][0] > value:
            before, heavy, more = pools.pop()
            value = (value * weight + before * heavy) / (weight + heavy)
            weight, count = weight + heavy, count + more
        pools.append((value, weight, count))
    return [value for value, _, count in pools for _ in range(count)]
