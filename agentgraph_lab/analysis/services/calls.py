"""Who calls whom."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from agentgraph_lab.analysis.services.spelling import respelt


class Calls:
    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self.pairs = sorted({(caller, callee) for caller, callee in pairs if caller != callee})
        self.callees: dict[str, list[str]] = defaultdict(list)
        self.callers: dict[str, list[str]] = defaultdict(list)
        # The callers of services that were left out.
        self.incomplete: set[str] = set()
        for caller, callee in self.pairs:
            self.callees[caller].append(callee)
            self.callers[callee].append(caller)

    def spelt_as(self, services: Collection[str]) -> "Calls":
        own = respelt({end for pair in self.pairs for end in pair}, services)
        return Calls((own.get(a, a), own.get(b, b)) for a, b in self.pairs) if own else self

    def without(self, services: Collection[str]) -> "Calls":
        rest = Calls(pair for pair in self.pairs if not any(end in services for end in pair))
        rest.incomplete = {caller for caller, callee in self.pairs if callee in services}
        return rest

    def through(self, is_seen: Callable[[str], bool]) -> "Calls":
        """A call to a service that is not seen counts as a call to all that it calls."""
        return Calls(
            (caller, callee)
            for caller in filter(is_seen, list(self.callees))
            for callee in filter(is_seen, self.routes(caller, lambda name: not is_seen(name)))
        )

    def routes(self, start: str, passes: Callable[[str], bool] | None = None) -> dict[str, str]:
        """All that `start` depends on, each with its caller on a shortest way there."""
        before, queue = {start: start}, deque([start])
        while queue:
            caller = queue.popleft()
            for callee in self.callees.get(caller, ()):
                if callee not in before:
                    before[callee] = caller
                    if passes is None or passes(callee):
                        queue.append(callee)
        return before

    def dependants(self, service: str) -> list[str]:
        """It, and all that depend on it."""
        return list(Calls(pair[::-1] for pair in self.pairs).routes(service))

    def entry(self, among: Collection[str]) -> str | None:
        """The service that depends on the most others."""
        known = [name for name in self.callees if name in among]
        tops = [name for name in known if not any(c in among for c in self.callers.get(name, ()))]
        return max(tops or known, key=lambda name: len(self.routes(name)), default=None)


def path_to(service: str, routes: Mapping[str, str]) -> list[str]:
    """From the start of the routes. Empty if they do not get there."""
    path = [service] if service in routes else []
    while path and routes[path[-1]] != path[-1]:
        path.append(routes[path[-1]])
    return path[::-1]


def callers_first(starts: Iterable[str], callees: Mapping[str, Iterable[str]]) -> list[str]:
    """Every call goes forward in this order, but for those that close a cycle."""
    seen: set[str] = set()
    finished: list[str] = []
    stack: list[tuple[str | None, Iterator[str]]] = [(None, iter(starts))]
    while stack:
        name, rest = stack[-1]
        if (callee := next((c for c in rest if c not in seen), None)) is not None:
            seen.add(callee)
            stack.append((callee, iter(callees.get(callee, ()))))
        else:
            stack.pop()
            finished += [] if name is None else [name]
    return finished[::-1]
