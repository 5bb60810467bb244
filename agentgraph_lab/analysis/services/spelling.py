"""One service, spelt differently by the metrics, the traces and the deploy log."""

import re
from collections import defaultdict
from collections.abc import Collection

from agentgraph_lab.analysis.services.kinds import spaced

_SUFFIX = re.compile(r"(?:microservice|service|svc)$")


def bare(name: str) -> str:
    """`Cart-Service` is `cart`."""
    joined = spaced(name).replace(" ", "")
    return _SUFFIX.sub("", joined) or joined


def respelt(names: Collection[str], services: Collection[str]) -> dict[str, str]:
    """For each of `names` that is no service, the only unmatched service that it can be."""
    free = defaultdict(list)
    for service in set(services).difference(names):
        free[bare(service)].append(service)
    meant = {name: free[bare(name)] for name in set(names).difference(services) if bare(name)}
    return {name: found[0] for name, found in meant.items() if len(found) == 1}
