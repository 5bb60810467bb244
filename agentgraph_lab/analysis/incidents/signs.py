"""Signs of an intrusion, each with its place in ATT&CK, and the verdict that they allow."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

from agentgraph_lab.analysis.incidents.across_hosts import rare_contacts
from agentgraph_lab.analysis.incidents.log import Edge, Log, Process
from agentgraph_lab.analysis.incidents.programs import DISCOVERY, SYSTEM, kind_of, name_of
from agentgraph_lab.analysis.incidents.ties import Member
from agentgraph_lab.analysis.incidents.trace import Cluster

Verdict = Literal["incident", "doubtful", "usual"]
# Administrators and installers show the first all day, the second now and then, the third hardly.
EVERYDAY, ODD, TELLING = 1, 2, 3
# A process that reads more processes than this is listing them.
SWEEP = 5
BEACON = 5
ROUTINE_HOSTS = 3


class Meaning(NamedTuple):
    weight: int
    tactic: str
    technique: str


TACTICS = (
    *("Execution", "Persistence", "Privilege Escalation", "Defense Evasion", "Credential Access"),
    *("Discovery", "Lateral Movement", "Collection", "Command and Control", "Impact"),
)
MEANINGS = {
    "document_shell": Meaning(TELLING, "Execution", "T1204.002"),
    "server_shell": Meaning(TELLING, "Persistence", "T1505.003"),
    "remote_shell": Meaning(TELLING, "Execution", "T1059"),
    "remote_script": Meaning(TELLING, "Defense Evasion", "T1218"),
    "injection": Meaning(TELLING, "Defense Evasion", "T1055"),
    "masquerade": Meaning(TELLING, "Defense Evasion", "T1036.005"),
    "log_cleared": Meaning(TELLING, "Defense Evasion", "T1070.001"),
    "elevation": Meaning(TELLING, "Privilege Escalation", "T1548.002"),
    "credentials_read": Meaning(TELLING, "Credential Access", "T1003.001"),
    "credentials_dumped": Meaning(TELLING, "Credential Access", "T1003"),
    "backups_deleted": Meaning(TELLING, "Impact", "T1490"),
    "encoded": Meaning(ODD, "Defense Evasion", "T1027"),
    "hidden": Meaning(ODD, "Defense Evasion", "T1564.003"),
    "downloaded_script": Meaning(ODD, "Execution", "T1204.002"),
    "loose_control": Meaning(ODD, "Execution", "T1059"),
    "fetch": Meaning(ODD, "Command and Control", "T1105"),
    "script_contact": Meaning(ODD, "Command and Control", "T1071"),
    "contact": Meaning(EVERYDAY, "Command and Control", "T1071"),
    "downloaded": Meaning(EVERYDAY, "Execution", "T1204.002"),
    "discovery": Meaning(EVERYDAY, "Discovery", "TA0007"),
    "autostart": Meaning(EVERYDAY, "Persistence", "T1547"),
    "task": Meaning(EVERYDAY, "Persistence", "T1053.005"),
    "account": Meaning(EVERYDAY, "Persistence", "T1136"),
    "service": Meaning(EVERYDAY, "Persistence", "T1543.003"),
    "remote": Meaning(EVERYDAY, "Lateral Movement", "T1021"),
    "archive": Meaning(EVERYDAY, "Collection", "T1560.001"),
}
_SHELL = r"(?:powershell|pwsh)\b.*\s[-/]"
_COMMANDS = {
    name: re.compile(pattern)
    for name, pattern in {
        "encoded": rf"{_SHELL}(?:ec|e|en|enc\w*)\s|frombase64string",
        "hidden": rf"{_SHELL}w(?:i\w*)?\s+(?:1|h\w*)\b",
        "fetch": r"download(?:string|file|data)|\b(?:iwr|irm|invoke-webrequest)\b"
        r"|certutil.*urlcache|bitsadmin.*/transfer",
        "remote_script": r"\b(?:mshta|regsvr32|rundll32|wmic|cmstp)\b.*(?:https?://|script:)",
        "credentials_dumped": r"comsvcs.*(?:minidump|#24)|\breg\b.*\bsave\b.*\\(?:sam|security)\b"
        r"|ntdsutil.*\bifm\b|procdump.*lsass|sekurlsa::|lsadump::",
        "log_cleared": r"wevtutil\S*\s+(?:cl|clear-log)\b|clear-eventlog",
        "backups_deleted": r"vssadmin.*delete\s+shadows|shadowcopy\s+delete"
        r"|wbadmin.*delete\s+catalog",
        "account": r"\bnet1?(?:\.exe)?\"?\s+user\s.*/add\b|new-localuser",
        "task": r"schtasks.*/create",
        "service": r"\bsc(?:\.exe)?\W.*\b(?:create|config)\b.*binpath",
        "archive": r"\b(?:7za?|rar)(?:\.exe)?\"?\s+a\s|\btar(?:\.exe)?\"?\s+-?c|compress-archive",
    }.items()
}
ELEVATING = re.compile(r"classes\\(?:ms-settings|mscfile|exefile|folder)\\shell\\")
_SCRIPT_HOSTS = ("wscript.exe", "cscript.exe", "mshta.exe", "hh.exe", "regsvr32.exe")


@dataclass(frozen=True)
class Sign:
    name: str
    process: str
    time: datetime | None

    @property
    def meaning(self) -> Meaning:
        return MEANINGS[self.name]


def own_signs(process: Process) -> list[str]:
    """What its start alone shows. The first 2,000 characters of a command are read."""
    command = process.command[:2000].lower()
    found = [name for name, pattern in _COMMANDS.items() if pattern.search(command)]
    above = kind_of(process.parent_image)
    if process.kind == "interpreter" and above in ("document", "server"):
        found.append(f"{above}_shell")
    if process.kind == "loose" and process.program in SYSTEM - {"sysmon.exe", "sysmon64.exe"}:
        found.append("masquerade")
    if process.program in DISCOVERY:
        found.append("discovery")
    return found


def may_be_routine(process: Process) -> bool:
    """Whether a management agent or the task scheduler started it."""
    managed = kind_of(process.parent_image) == "installed"
    return bool(process.command) and (managed or name_of(process.parent_image) == "svchost.exe")


def routine_commands(processes: Iterable[Process]) -> set[str]:
    """Those that the same parent program runs on several hosts."""
    places = {
        (p.command.lower(), name_of(p.parent_image), p.host) for p in processes if may_be_routine(p)
    }
    hosts = Counter(place[:2] for place in places)
    return {command for (command, _), count in hosts.items() if count >= ROUTINE_HOSTS}


def reads_credentials(log: Log, reads: list[Edge]) -> Edge | None:
    """Its read of LSASS, unless it read many processes in the same way."""
    alike = Counter(edge.details.get("access") for edge in reads)
    for edge in (edge for edge in reads if log.processes[edge.target].program == "lsass.exe"):
        if alike[edge.details.get("access")] <= SWEEP:
            return edge
    return None


def signs_of(log: Log, cluster: Cluster, routine: Collection[str] = ()) -> list[Sign]:
    found: list[Sign] = []
    for key, member in cluster.members.items():
        process = member.process
        signs = [
            Sign(name, key, process.started) for name in own_signs(process) if not member.since
        ]
        signs += _of_actions(log, member, cluster)
        usual = may_be_routine(process) and process.command.lower() in routine
        if usual and key not in cluster.causes:
            signs = [sign for sign in signs if sign.meaning.weight == TELLING]
        found += signs
    for tie in cluster.ties:
        if tie.how == "injected":
            found.append(Sign("injection", tie.source, tie.time))
        elif tie.how == "remote":
            found.append(Sign("remote", tie.target, tie.time))
        elif tie.how == "dropped" and (tie.url or log.processes[tie.source].kind == "carrier"):
            target = log.processes[tie.target]
            name = "downloaded_script" if target.program in _SCRIPT_HOSTS else "downloaded"
            found.append(Sign(name, tie.target, target.started))
    return list(dict.fromkeys([*found, *_of_control(cluster, found)]))


def _of_actions(log: Log, member: Member, cluster: Cluster) -> Iterator[Sign]:
    process = member.process
    if not member.acts:
        return
    led = process.capable or process.id in cluster.causes
    reads = [
        e
        for e in member.did(log, "READ_MEMORY")
        if not member.since or e.details.get("unbacked") != "false"
    ]
    if led and (edge := reads_credentials(log, reads)):
        yield Sign("credentials_read", process.id, edge.time)
    for edge in member.did(log, "SET"):
        if ELEVATING.search(edge.target):
            yield Sign("elevation", process.id, edge.time)
        else:
            yield Sign(
                "service" if "\\services\\" in edge.target else "autostart", process.id, edge.time
            )
    for edge, _ in rare_contacts(log, member):
        # A person at a prompt fetches a module now and then.
        at_prompt = (
            name_of(process.parent_image) == "explorer.exe"
            or kind_of(process.parent_image) == "installed"
        )
        scripted = process.kind == "interpreter" and (edge.count >= BEACON or not at_prompt)
        yield Sign("script_contact" if scripted else "contact", process.id, edge.time)


def _of_control(cluster: Cluster, signs: list[Sign]) -> Iterator[Sign]:
    """A loose program that looks around, or acts on other hosts, is being steered."""
    in_contact = {sign.process for sign in signs if sign.name == "contact"}
    seen = set()
    for sign in (sign for sign in signs if sign.name in ("discovery", "remote")):
        for key in cluster.path_to(sign.process)[-4:-1]:
            process = cluster.members[key].process
            # The service of a remote tool such as PsExec is loose too.
            serves = key not in in_contact and name_of(process.parent_image) == "services.exe"
            if process.kind == "loose" and not serves and key not in seen:
                seen.add(key)
                yield Sign("remote_shell" if key in in_contact else "loose_control", key, sign.time)


def verdict_on(signs: Iterable[Sign]) -> Verdict:
    meanings = {sign.meaning for sign in signs}
    # A download and its connection are one act.
    odd = {
        m.tactic if m.tactic == "Command and Control" else m.technique
        for m in meanings
        if m.weight == ODD
    }
    if len(odd) > 1 or any(meaning.weight == TELLING for meaning in meanings):
        return "incident"
    return "doubtful" if odd and len({meaning.tactic for meaning in meanings}) > 1 else "usual"
