"""The trace as tables: its processes, its timeline and its indicators."""

from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from agentgraph_lab.analysis.incidents import story
from agentgraph_lab.analysis.incidents.log import short_host
from agentgraph_lab.analysis.incidents.signs import Sign
from agentgraph_lab.steps.context import Context
from agentgraph_lab.steps.incident.case import case_at

_CHAIN = ["incident", "verdict", "since", "host", "process", "link", "from", "via", "signs"]
_CHAIN += ["tactics", "user", "pid", "command", "id", "from_id", "processes", "hosts"]
_KINDS = ("endpoint", "domain", "url", "caller", "remote call", "file", "hash", "registry", "user")


def chain(context: Context) -> pd.DataFrame:
    """`processes` and `hosts` count those of the row's incident."""
    case, rows = case_at(context), []
    for number, one in enumerate(case.reported, start=1):
        cluster = one.cluster
        signs: dict[str, list[Sign]] = defaultdict(list)
        for sign in one.signs:
            signs[sign.process].append(sign)
        shared = {
            end: t for t in cluster.ties if t.how == "same address" for end in (t.source, t.target)
        }
        hosts = len({member.process.host for member in cluster.members.values()})
        for key, member in cluster.members.items():
            process, is_origin = member.process, member is cluster.origin
            cause = cluster.causes.get(key)
            tie = cause or (None if is_origin else shared.get(key))
            rows.append(
                {
                    "incident": number,
                    "verdict": one.verdict,
                    "since": member.began,
                    "host": short_host(process.host),
                    "process": process.name,
                    "link": "origin" if is_origin else tie and tie.how,
                    "from": cause and case.log.processes[cause.source].name,
                    "via": (tie and tie.via) or None,
                    "signs": _listed(sign.name for sign in signs[key]),
                    "tactics": _listed(
                        f"{sign.meaning.tactic} ({sign.meaning.technique})"
                        for sign in signs[key]
                        if one.verdict != "usual"
                    ),
                    "user": process.user or None,
                    "pid": process.pid or None,
                    "command": process.command or None,
                    "id": key,
                    "from_id": cause and cause.source,
                    "processes": len(cluster.members),
                    "hosts": hosts,
                }
            )
    return pd.DataFrame(rows, columns=_CHAIN).astype({"since": "datetime64[us]"})


def timeline(context: Context) -> pd.DataFrame:
    case, rows = case_at(context), []
    for one in case.reported:
        for time, process, what, name, _ in story.happenings(case.log, one.cluster, one.signs):
            other = case.log.processes.get(name)
            detail = f"{other.name} ({short_host(other.host)})" if other else name
            rows.append((time, short_host(process.host), process.name, what, detail))
    frame = pd.DataFrame(rows, columns=["time", "host", "process", "event", "detail"])
    return frame.sort_values("time", kind="stable", ignore_index=True)


def indicators(context: Context) -> pd.DataFrame:
    case = case_at(context)
    seen: dict[tuple[str, str], list[story.Indicator]] = defaultdict(list)
    for one in case.reported:
        told = story.happenings(case.log, one.cluster, one.signs)
        for found in story.indicators(case.log, one.cluster, told):
            seen[found.kind, found.value].append(found)
    rows = [
        (
            *key,
            min((found.time for found in group if found.time), default=None),
            _listed(short_host(found.process.host) for found in group),
            len({found.process.id for found in group}),
        )
        for key, group in sorted(seen.items(), key=lambda item: _KINDS.index(item[0][0]))
    ]
    frame = pd.DataFrame(rows, columns=["kind", "indicator", "first_seen", "hosts", "processes"])
    return frame.astype({"first_seen": "datetime64[us]"})


def _listed(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(names))
