"""How much memory reading and querying may take, so that the kernel outlives a large input."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from agentgraph_lab.errors import DataError
from agentgraph_lab.settings import environment, whole_number

VARIABLE = "AGENTGRAPH_MEMORY_MEGABYTES"
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
TO_PARQUET = "Convert it to Parquet, whose rows stay on disk"


def budget() -> int:
    """In bytes. Half of the memory unless set, since the notebook needs some too."""
    megabytes = whole_number(environment(), VARIABLE)
    return megabytes * 10**6 if megabytes else _installed() // 2


class Allowance:
    """Counts what is loaded. `growth` is the memory that reading takes for each byte of it."""

    def __init__(self, what: str, growth: int, remedy: str = TO_PARQUET) -> None:
        self._what, self._remedy = what, remedy
        self._limit, self._taken = budget() // growth, 0

    def take(self, size: int) -> None:
        self._taken += size
        if self._taken > self._limit:
            raise DataError(
                f"{self._what} is too large to load: the limit is {self._limit / 10**6:,.0f} MB. "
                f"{self._remedy}, or raise {VARIABLE}."
            )


@cache
def _installed() -> int:
    import psutil

    sizes = [int(psutil.virtual_memory().total)]
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            sizes.append(int(Path(file).read_text()))
    return min(sizes)
