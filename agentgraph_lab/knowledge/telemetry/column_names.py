"""The service and the metric in the name of a column that holds one series."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from agentgraph_lab.analysis.services.kinds import meaning

Pair = tuple[str, str]
_GAP = re.compile(r"[_.:/| ]+")
_LABELLED = re.compile(r'(.+?)\s*\{.*?\b(?:service|service_name|svc|app|job)="([^"]+)".*\}')
_NO_SERVICE = re.compile(
    r"(?i)min|max|avg|average|mean|median|sum|total|count|std|rate|time|used|usage|pct|percent"
    r"|ratio|s|sec|seconds|[kmg]i?b|in|out|read|write|user|system|before|after|\d+\w?"
)


def series_in(names: Sequence[str], known: Collection[str]) -> dict[str, Pair]:
    """`cart_cpu`, `cpu_cart` or `cpu{service="cart"}`, whichever way places the most columns."""
    ways = (
        {name: (hit[2], hit[1]) for name in names if (hit := _LABELLED.fullmatch(name))},
        _service_first(names, known),
        _metric_first(names, known),
    )
    return max(ways, key=lambda way: (sum(s in known for s, _ in way.values()), len(way)))


def _cuts(name: str) -> list[Pair]:
    return [(name[: gap.start()], name[gap.end() :]) for gap in _GAP.finditer(name)]


def _measures(text: str) -> bool:
    return meaning(text).kind not in ("other", "network")


def _service_first(names: Sequence[str], known: Collection[str]) -> dict[str, Pair]:
    """Unless a service is known, it ends where a word for a metric starts."""
    found = {}
    for name in names:
        by_service = [cut for cut in _cuts(name)[::-1] if cut[0] in known]
        by_word = [
            (head, tail)
            for head, tail in _cuts(name)
            if head and _measures(_GAP.split(tail)[0])
            if not _measures(head) or meaning(head).kind == "queue"
        ]
        if fitting := by_service or by_word:
            found[name] = fitting[0]
    return found


def _metric_first(names: Sequence[str], known: Collection[str]) -> dict[str, Pair]:
    """Unless a service is known, it is a last word that follows several metrics."""
    cuts = {name: found for name in names if (found := _cuts(name))}
    endings = Counter(found[-1][1] for found in cuts.values() if _measures(found[-1][0]))
    services = {
        word
        for word, metrics in endings.items()
        if word and metrics > 1 and not _measures(word) and not _NO_SERVICE.fullmatch(word)
    }.union(known)
    return {
        name: fitting[0]
        for name, found in cuts.items()
        if (fitting := [(tail, head) for head, tail in found if tail in services])
    }
