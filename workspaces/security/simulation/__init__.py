"""A synthetic day of Sysmon records in a small company, from a seed, with or without an intrusion.

Addresses are from the ranges kept for documentation, and names from the example domains.
"""

import gzip
import json
from dataclasses import dataclass
from ntpath import basename
from pathlib import Path
from random import Random
from typing import Any

from .everyday import work
from .intrusion import Intrusion
from .log import DOMAIN, Host, Log, Process


@dataclass
class Day:
    records: list[dict[str, Any]]
    intrusion: Intrusion | None
    look_alikes: list[Process]

    def write(self, path: Path) -> Path:
        lines = "".join(json.dumps(record) + "\n" for record in self.records)
        path.write_bytes(gzip.compress(lines.encode(), 6, mtime=0))
        return path


def simulate(seed: int, clean: bool = False) -> Day:
    random = Random(seed)
    log = Log(random)
    names = ["DC01", "FILES01", *(f"WS{n:02}" for n in range(1, random.randint(6, 9)))]
    hosts = [
        Host(log, name, f"192.0.2.{10 + n}", f"user{n:02}", random.uniform(-2, 2))
        for n, name in enumerate(names)
    ]
    look_alikes = work(hosts, random)
    intrusion = None if clean else Intrusion(hosts, random)
    return Day(sorted(log.records, key=lambda record: record["UtcTime"]), intrusion, look_alikes)


def alert_on(process: Process) -> str:
    """The question of an analyst who has an alert, and no GUID."""
    place = f"{process.host.name}.{DOMAIN} at {process.host.time(process.began)} UTC"
    return f"An alert fired on {basename(process.image)} on {place}. What happened?"
