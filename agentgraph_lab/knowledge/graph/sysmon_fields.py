"""A table's columns by Sysmon's names, whatever the shipper called them."""

import re

from sqlglot import exp

from agentgraph_lab.knowledge.schema import Table
from agentgraph_lab.knowledge.sql import column, sql

NEEDED = ("EventID", "UtcTime", "Hostname", "ProcessGuid", "Image")
# Shippers name the envelope's fields their own way. The first that a table has is taken.
_ENVELOPE = {
    "EventID": r"(?:.*_)?event_?(?:id|code)",
    "Hostname": r"(?:.*_)?computer(?:_?name)?|host_?name",
}
# Winlogbeat's Sysmon module moves these to the Elastic Common Schema, and leaves the rest in place.
_ECS_COLUMNS = {
    "UtcTime": "@?timestamp",
    **dict.fromkeys(("ProcessGuid", "SourceProcessGuid"), "process_entity_id"),
    "Image": "process_executable",
    "ProcessId": "process_pid",
    "CommandLine": "process_command_line",
    "ParentProcessGuid": "process_parent_entity_id",
    "ParentImage": "process_parent_executable",
    "ParentProcessId": "process_parent_pid",
    "ParentCommandLine": "process_parent_command_line",
    "SourceIp": "source_ip",
    "DestinationIp": "destination_ip",
    "DestinationPort": "destination_port",
    "Protocol": "network_transport",
    **dict.fromkeys(("TargetFilename", "ImageLoaded"), "file_path"),
    "TargetObject": "registry_path",
    "QueryName": "dns_question_name",
}
# Lists have been read as JSON text.
_ECS_SHAPES = {
    "User": "COALESCE($user_domain || '\\', '') || $user_name",
    "Hashes": "CONCAT_WS(',', 'SHA256=' || UPPER($process_hash_sha256),"
    " 'SHA1=' || UPPER($process_hash_sha1), 'MD5=' || UPPER($process_hash_md5))",
    "Initiated": "CAST($network_direction IN ('egress', 'outbound') AS TEXT)",
    "Signed": "COALESCE($file_code_signature_signed, $file_code_signature_exists)",
    "QueryResults": "REGEXP_REPLACE($dns_resolved_ip, '[^0-9a-f.:]+', ';', 'g')",
    "Details": "REPLACE(REPLACE(SUBSTRING($registry_data_strings, 3,"
    " LENGTH($registry_data_strings) - 4), '\\\"', '\"'), '\\\\', '\\')",
}


class Fields:
    """A field that the table lacks is NULL."""

    def __init__(self, table: Table) -> None:
        self.table = table
        anchors = (r"(.*_)?ProcessGuid", r"(.*_)?process_entity_id", r"(.*_)?UtcTime")
        own, ecs, timed = (next(iter(self._matches(form)), None) for form in anchors)
        is_flat = own and not own[0].lower().endswith("event_data_processguid")
        self._ecs = re.escape(ecs[1] or "") if ecs and not is_flat else None
        found = own or timed
        self._prefix = re.escape(found[1] or "") if found else ""

    def columns(self, name: str) -> list[str]:
        if name in _ENVELOPE:
            return sorted(self._named(_ENVELOPE[name]), key=len)[:1]
        prefix = self._prefix if self._ecs is None else f"{self._ecs}winlog_event_data_"
        # Event 10 spells GUID in capitals, which gives a DataFrame a second, numbered column.
        found = self._named(rf"{prefix}{name}(?:_\d)?")
        if self._ecs is not None and name in _ECS_COLUMNS:
            found = (self._named(self._ecs + _ECS_COLUMNS[name]) + found)[: 1 + (name != "UtcTime")]
        return found

    def lacks(self, names: tuple[str, ...] = NEEDED) -> list[str]:
        return [name for name in names if isinstance(self.text(name).this, exp.Null)]

    def text(self, name: str) -> exp.Expr:
        """Only the time keeps its type."""
        own = self.columns(name)
        forms = [column(one) if name == "UtcTime" else self._as_text(one) for one in own]
        if self._ecs is not None and (shape := _ECS_SHAPES.get(name)):
            held = {part: self._named(self._ecs + part) for part in re.findall(r"\$(\w+)", shape)}
            parts = {part: self._as_text(one[0]) if one else _null() for part, one in held.items()}
            forms += [sql(shape, **parts)] if any(held.values()) else []
        first, *rest = forms or [_null()]
        return exp.Coalesce(this=first, expressions=rest) if rest else first

    def is_event(self, *events: int) -> exp.Expr:
        own = self.table.columns[self.columns("EventID")[0]]
        return column(own.name).isin(*(map(str, events) if own.type == "text" else events))

    def _matches(self, form: str) -> list[re.Match[str]]:
        found = (re.fullmatch(form, _flat(own), re.IGNORECASE) for own in self.table.own_columns)
        return list(filter(None, found))

    def _named(self, form: str) -> list[str]:
        return [own for own in self.table.own_columns if re.fullmatch(form, _flat(own), re.I)]

    def _as_text(self, own: str) -> exp.Expr:
        kind = self.table.columns[own].type
        if kind == "text":
            return column(own)
        # Gaps turn pandas' whole numbers into floats.
        shape = "CAST(CAST($x AS BIGINT) AS TEXT)" if kind == "float" else "CAST($x AS TEXT)"
        return sql(shape, x=column(own))


def _flat(name: str) -> str:
    """`pd.json_normalize` joins nested keys with dots."""
    return name.replace(".", "_")


def _null() -> exp.Expr:
    return sql("CAST(NULL AS TEXT)")
