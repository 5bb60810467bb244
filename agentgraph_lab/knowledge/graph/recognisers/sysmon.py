"""Sysmon events as a graph of processes, files, endpoints and hosts."""

import re
from collections.abc import Iterator

from sqlglot import exp

from agentgraph_lab.analysis.incidents.ports import CALL_PORTS, FIRST_RPC_PORT
from agentgraph_lab.analysis.incidents.programs import NAMED_FILE
from agentgraph_lab.knowledge.domain import EdgeMapping, End, GraphMapping, NodeMapping
from agentgraph_lab.knowledge.graph.recognisers import LookUp
from agentgraph_lab.knowledge.graph.sysmon_fields import Fields
from agentgraph_lab.knowledge.schema import Schema
from agentgraph_lab.knowledge.sql import sql
from agentgraph_lab.sources.render import to_sql

_AUTOSTART = (
    r"\\currentversion\\run(?:once)?\\|\\services\\[^\\]+\\(?:imagepath|parameters\\servicedll)$"
    r"|\\winlogon\\(?:shell|userinit)$|\\shell\\(?:open|runas)\\command\\|\\debugger$"
)
_CALL = f"TRY_CAST($DestinationPort AS INT) IN {CALL_PORTS}"
_CALL = f"({_CALL} OR TRY_CAST($DestinationPort AS INT) >= {FIRST_RPC_PORT})"
_STARTS = "REGEXP_MATCHES(LOWER($TargetObject), $autostart)"
_OUT = "COALESCE(LOWER($Initiated), 'true') = 'true'"
_IN = "LOWER($Initiated) = 'false'"
_HANDLE = {
    "access": "$GrantedAccess",
    "unbacked": "LOWER(CAST(STRPOS($CallTrace, 'UNKNOWN') > 0 AS TEXT))",
}
_PORT = {"port": "TRY_CAST($DestinationPort AS INT)"}
# Without its brackets, an IPv6 address and its port would read as another address.
_ENDPOINT = (
    "CASE WHEN STRPOS($DestinationIp, ':') > 0 THEN '[' || $DestinationIp || ']'"
    " ELSE $DestinationIp END || ':' || $DestinationPort"
)
_PROCESS, _HOST = ("Process", "$ProcessGuid"), ("Host", "$Hostname")
_SOURCE, _TARGET = ("Process", "$SourceProcessGuid"), ("Process", "$TargetProcessGuid")
_End = tuple[str, str]
# Type, events, source, target, a further condition, properties.
_EDGES: tuple[tuple[str, tuple[int, ...], _End, _End, str, dict[str, str]], ...] = (
    ("SPAWNED", (1,), ("Process", "$ParentProcessGuid"), _PROCESS, "", {}),
    ("RAN", (1,), _HOST, _PROCESS, "", {}),
    ("RAN_FROM", (1,), _PROCESS, ("File", "LOWER($Image)"), "", {}),
    (
        "NAMED",
        (1,),
        _PROCESS,
        ("File", "REGEXP_EXTRACT(LOWER($CommandLine), $named_file, 1)"),
        "STRPOS(SUBSTRING($CommandLine, 5), ':\\') > 0",
        {},
    ),
    ("INJECTED", (8,), _SOURCE, _TARGET, "", {}),
    (
        "OPENED_TO_WRITE",
        (10,),
        _SOURCE,
        _TARGET,
        "TRY_CAST($GrantedAccess AS BIGINT) & 32 > 0",
        _HANDLE,
    ),
    (
        "READ_MEMORY",
        (10,),
        _SOURCE,
        _TARGET,
        "TRY_CAST($GrantedAccess AS BIGINT) & 16 > 0",
        _HANDLE,
    ),
    (
        "WROTE",
        (11, 15),
        _PROCESS,
        ("File", "REPLACE(LOWER($TargetFilename), ':zone.identifier', '')"),
        "",
        {"origin": "NULLIF(REGEXP_EXTRACT($Contents, 'HostUrl=(\\S+)', 1), '')"},
    ),
    ("LOADED", (7,), _PROCESS, ("File", "LOWER($ImageLoaded)"), "LOWER($Signed) = 'false'", {}),
    ("SET", (13,), _PROCESS, ("Registry", "LOWER($TargetObject)"), _STARTS, {"value": "$Details"}),
    ("CONFIGURED", (13,), _PROCESS, _HOST, _STARTS, {"value": "$Details"}),
    ("CONNECTED", (3,), _PROCESS, ("Endpoint", _ENDPOINT), _OUT, {}),
    ("SERVED_BY", (3,), ("Address", "$SourceIp"), _PROCESS, f"{_IN} AND NOT {_CALL}", {}),
    ("CALLED", (3,), _PROCESS, ("Address", "$DestinationIp"), f"{_OUT} AND {_CALL}", _PORT),
    ("REACHED", (3,), ("Address", "$SourceIp"), _HOST, f"{_IN} AND {_CALL}", _PORT),
    (
        "HAS_ADDRESS",
        (3,),
        _HOST,
        ("Address", f"CASE WHEN {_IN} THEN $DestinationIp ELSE $SourceIp END"),
        # For UDP, Sysmon does not keep to which end is the source.
        "COALESCE(LOWER($Protocol), 'tcp') = 'tcp'",
        {},
    ),
    (
        "RESOLVED",
        (22,),
        _PROCESS,
        ("Domain", "LOWER($QueryName)"),
        "",
        {"answers": "$QueryResults"},
    ),
)
_TIME = "TRY_CAST($UtcTime AS TIMESTAMP)"
_OWN = {
    "command": "$CommandLine",
    "user": "$User",
    "parent": "$ParentProcessGuid",
    "parent_image": "$ParentImage",
}
_OF_PARENT = {"command": "$ParentCommandLine"}


class _Fields(Fields):
    """Fills a piece of SQL with the table's columns."""

    def __call__(self, shape: str) -> str:
        parts = {name: self.text(name) for name in re.findall(r"\$([A-Z]\w+)", shape)}
        return to_sql(sql(shape, named_file=NAMED_FILE, autostart=_AUTOSTART, **parts))

    def of(self, events: tuple[int, ...], condition: str = "") -> str:
        event = self.is_event(*events)
        return to_sql(exp.and_(event, self(condition), dialect="duckdb") if condition else event)


def recognise(schema: Schema, query: LookUp) -> GraphMapping | None:
    logs = [fields for table in schema.values() if not (fields := _Fields(table)).lacks()]
    nodes = tuple(node for fields in logs for node in _nodes(fields))
    edges = tuple(edge for fields in logs for edge in _edges(fields))
    return GraphMapping(nodes, edges) if logs else None


def _nodes(fields: _Fields) -> Iterator[NodeMapping]:
    """A process that began before the log is known only from what it did, or had done to it.

    An event has an acting process and may name another, so two readings of the table find all.
    """
    table = fields.table.name
    started = {
        name: to_sql(exp.case().when(fields.of((1,)), fields(shape), dialect="duckdb"))
        for name, shape in (("hashes", "$Hashes"), ("started", _TIME))
    }
    for one, other, more in (("", "Source", _OWN), ("Parent", "Target", _OF_PARENT)):
        guid, image, pid = (
            f"COALESCE(${one}{name}, ${other}{name})"
            for name in ("ProcessGuid", "Image", "ProcessId")
        )
        # Sysmon writes this for a process that has ended by the time that it looks.
        image = f"NULLIF({image}, '<unknown process>')"
        shapes = {"image": image, "host": "$Hostname", "pid": pid} | more
        properties = {name: fields(shape) for name, shape in shapes.items()}
        name = fields(f"SPLIT_PART({image}, '\\', -1)")
        yield NodeMapping(
            "Process", table, fields(guid), name, properties | ({} if one else started)
        )
    # The names are those by which a person leaves one out.
    yield NodeMapping("Host", table, fields("$Hostname"), fields("SPLIT_PART($Hostname, '.', 1)"))
    yield NodeMapping("User", table, fields("$User"), fields("SPLIT_PART($User, '\\', -1)"))
    address, called = fields("$DestinationIp"), fields.of((3,), _OUT)
    yield NodeMapping("Endpoint", table, fields(_ENDPOINT), address, where=called)


def _edges(fields: _Fields) -> Iterator[EdgeMapping]:
    for kind, events, source, target, condition, properties in _EDGES:
        yield EdgeMapping(
            kind,
            fields.table.name,
            End(source[0], fields(source[1])),
            End(target[0], fields(target[1])),
            time=None if kind == "HAS_ADDRESS" else fields(_TIME),
            properties={name: fields(shape) for name, shape in properties.items()},
            where=fields.of(events, condition),
        )


RECOGNISERS = {"sysmon": recognise}
