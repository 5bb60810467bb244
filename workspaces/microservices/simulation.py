"""A synthetic web shop, minute by minute, whose faults spread from a service to its callers.

python simulation.py    # writes data/
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

START = pd.Timestamp("2025-06-03 00:00")
# A service's own work in ms, and how often a request to it calls each of the others.
SERVICES = {
    "gateway": (3, {"storefront": 0.7, "checkout": 0.2, "accounts": 0.1}),
    "storefront": (14, {"search": 0.4, "recommender": 0.5, "catalog": 1, "cart": 0.3}),
    "checkout": (20, {"cart": 1, "payments": 1, "inventory": 1, "shipping": 1, "accounts": 1}),
    "search": (25, {"catalog": 1}),
    "recommender": (30, {"catalog": 2}),
    "payments": (45, {"fraud-check": 1, "ledger-db": 2}),
    "shipping": (18, {"inventory": 1}),
    "cart": (5, {"session-cache": 2}),
    "accounts": (9, {"session-cache": 1}),
    "catalog": (7, {"catalog-db": 1}),
    "inventory": (8, {"catalog-db": 1}),
    "fraud-check": (35, {}),
    "ledger-db": (6, {}),
    "catalog-db": (4, {}),
    "session-cache": (1, {}),
    "mailer": (60, {"accounts": 0.2}),
}
OUTSIDE_REQUESTS = {"gateway": 120, "mailer": 4}


@dataclass(frozen=True)
class Fault:
    """`kind` is cpu, memory, slow, errors or network. `size` is the ms that it adds to a request,
    or for errors the share of requests that fail. `release` is the deploy that brought it."""

    service: str
    kind: str
    at: str
    size: float
    minutes: int = 20
    release: str | None = None


FAULTS = (
    Fault("search", "memory", "06:40", 260),
    Fault("inventory", "errors", "09:20", 0.12, release="v3.8.0"),
    Fault("catalog", "network", "11:45", 90),
    Fault("fraud-check", "cpu", "14:05", 420, release="v2.14.0"),
    # Nothing calls it, so however it struggles it cannot be why checkout is slow.
    Fault("mailer", "cpu", "14:03", 900),
)


def simulate(faults=FAULTS, seed=7, minutes=16 * 60):
    """The tables `metrics`, `calls` and `deploys`."""
    random = np.random.default_rng(seed)
    times = START + pd.to_timedelta(np.arange(minutes), "min")

    def noise(spread):
        return random.lognormal(0, spread, minutes)

    def size_of(service, *kinds):
        total = np.zeros(minutes)
        for fault in faults:
            if fault.service == service and fault.kind in kinds:
                elapsed = (times - _moment(fault)) / pd.Timedelta(minutes=1)
                total += fault.size * ((elapsed >= 0) & (elapsed < fault.minutes)) * noise(0.1)
        return total

    daily = 1 + 0.25 * np.sin((np.arange(minutes) / 1440 - 0.35) * 2 * np.pi)
    requests = {name: OUTSIDE_REQUESTS.get(name, 0) * daily * noise(0.04) for name in SERVICES}
    order = _callers_first()
    for name in order:
        for callee, share in SERVICES[name][1].items():
            requests[callee] = requests[callee] + requests[name] * share * noise(0.02)

    series = {}
    for name in reversed(order):
        work, callees = SERVICES[name]
        waits, succeeds = np.zeros(minutes), 1 - 0.001 * noise(0.4) - size_of(name, "errors")
        for callee, share in callees.items():
            waits += share * (series[callee]["latency_ms"] + size_of(callee, "network"))
            succeeds *= 1 - min(share, 1) * series[callee]["error_rate"]
        own = work * noise(0.08) + size_of(name, "cpu", "memory", "slow")
        cpu = random.uniform(15, 40) * daily * noise(0.06)
        memory = random.uniform(30, 55) * noise(0.01)
        series[name] = {
            "requests_per_s": requests[name],
            "latency_ms": own + waits,
            "error_rate": 1 - succeeds,
            "cpu_percent": np.where(size_of(name, "cpu") > 0, 99 / noise(0.02).clip(1), cpu),
            "memory_percent": np.where(size_of(name, "memory") > 0, 97, memory),
        }
        if callees:
            series[name]["client_latency_ms"] = waits / sum(callees.values())

    metrics = pd.concat(
        pd.DataFrame({"time": times, "service": name, "metric": metric, "value": values})
        for name in SERVICES
        for metric, values in series[name].items()
    )
    digits = np.where(metrics["metric"] == "error_rate", 1e4, 1e2)
    metrics["value"] = (metrics["value"] * digits).round() / digits
    calls = [(name, callee) for name, (_, callees) in SERVICES.items() for callee in callees]
    return {
        "metrics": metrics.reset_index(drop=True),
        "calls": pd.DataFrame(calls, columns=["caller", "callee"]),
        "deploys": _deploys(faults, times, random),
    }


def _moment(fault):
    return START + pd.Timedelta(f"{fault.at}:00")


def _callers_first():
    order = []
    while len(order) < len(SERVICES):
        left = [name for name in SERVICES if name not in order]
        order += [name for name in left if not any(name in SERVICES[other][1] for other in left)]
    return order


def _deploys(faults, times, random):
    """Most of them are harmless."""
    rows = [
        (times[random.integers(len(times))], str(random.choice(list(SERVICES))), f"v1.{number}.0")
        for number in range(len(times) // 40)
    ]
    rows += [
        (_moment(fault) - pd.Timedelta(minutes=2), fault.service, fault.release)
        for fault in faults
        if fault.release
    ]
    return pd.DataFrame(sorted(rows), columns=["time", "service", "version"])


if __name__ == "__main__":
    for table, frame in simulate().items():
        path = Path(__file__).parent / "data" / f"{table}.parquet"
        frame.to_parquet(path, index=False, compression="zstd")
