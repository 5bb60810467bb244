"""Hosts and processes that write Sysmon-shaped records. Nothing here is run or contacted."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from ntpath import basename
from random import Random
from typing import Any
from uuid import UUID

MORNING = datetime(2025, 3, 11, 8)
SYSTEM = "NT AUTHORITY\\SYSTEM"
DOMAIN = "corp.example"
WINDOWS = "C:\\Windows\\System32\\"
POWERSHELL = WINDOWS + "WindowsPowerShell\\v1.0\\powershell.exe"
OFFICE = "C:\\Program Files\\Microsoft Office\\root\\Office16\\"
BROWSER = "C:\\Program Files (x86)\\Microsoft\\Edge\\Application\\msedge.exe"
# The base64 of "synthetic", which stands wherever a real record would have a script.
ENCODED = "cwB5AG4AdABoAGUAdABpAGMA"
# A busy sensor loses some records of the frequent kinds.
LOST = {3: 0.02, 10: 0.02, 22: 0.05}


@dataclass
class Log:
    random: Random
    records: list[dict[str, Any]] = field(default_factory=list)

    def guid(self) -> str:
        return f"{{{UUID(int=self.random.getrandbits(128))}}}"


@dataclass
class Host:
    """Times are seconds since the morning; each host's clock is `skew` seconds off."""

    log: Log
    name: str
    ip: str
    user: str
    skew: float
    running: dict[str, "Process"] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("services", "lsass", "svchost", "spoolsv", "csrss", "winlogon"):
            self.boot(name, f"{WINDOWS}{name}.exe")
        self.boot("system", "System")
        self.boot("scheduler", WINDOWS + "svchost.exe")
        self.boot("wmi", WINDOWS + "wbem\\WmiPrvSE.exe")
        self.boot("antivirus", "C:\\Program Files\\Windows Defender\\MsMpEng.exe")
        self.boot("agent", "C:\\Program Files\\FleetDesk\\fleetdesk.exe")
        self.boot("explorer", "C:\\Windows\\explorer.exe", self.account)

    @property
    def account(self) -> str:
        return f"CORP\\{self.user}"

    @property
    def home(self) -> str:
        return f"C:\\Users\\{self.user}\\"

    def boot(self, role: str, image: str, user: str = SYSTEM) -> None:
        """A process that began before the log does."""
        self.running[role] = Process(
            self, image, image, user, "0x3e7" if user == SYSTEM else "0x5a1"
        )

    def time(self, at: float) -> str:
        return (MORNING + timedelta(seconds=at + self.skew)).isoformat(" ", "milliseconds")

    def record(self, event: int, at: float, **fields: Any) -> None:
        if self.log.random.random() >= LOST.get(event, 0):
            head = {"EventID": event, "UtcTime": self.time(at), "Hostname": f"{self.name}.{DOMAIN}"}
            self.log.records.append(head | fields)


class Process:
    def __init__(self, host: Host, image: str, command: str, user: str, logon: str) -> None:
        self.host, self.image, self.command, self.user, self.logon = (
            host,
            image,
            command,
            user,
            logon,
        )
        self.guid = host.log.guid()
        self.pid = host.log.random.randrange(400, 9000, 4)
        self.began = 0.0

    def _record(self, event: int, at: float, **fields: Any) -> None:
        own = {"ProcessGuid": self.guid, "ProcessId": self.pid, "Image": self.image}
        self.host.record(event, at, **own, User=self.user, **fields)

    def start(self, at: float, image: str, arguments: str = "", user: str = "") -> "Process":
        """With `user`, the child has a new logon session."""
        image = image if "\\" in image else WINDOWS + image
        logon = hex(self.host.log.random.getrandbits(24)) if user else self.logon
        command = f'"{image}" {arguments}'.strip()
        child = Process(self.host, image, command, user or self.user, logon)
        child.began = at
        child._record(
            1,
            at,
            CommandLine=command,
            LogonId=logon,
            Hashes=f"SHA256={hashlib.sha256(basename(image).encode()).hexdigest().upper()}",
            ParentProcessGuid=self.guid,
            ParentProcessId=self.pid,
            ParentImage=self.image,
            ParentCommandLine=self.command,
        )
        if basename(image) in ("cmd.exe", "powershell.exe"):
            child.start(at + 0.02, "conhost.exe", "0xffffffff -ForceV1")
        return child

    def connect(self, at: float, ip: str, port: int, domain: str = "") -> dict[str, Any]:
        if domain:
            self._record(22, at - 0.05, QueryName=domain, QueryResults=f"::ffff:{ip};")
        ends = {
            "Protocol": "tcp",
            "SourceIp": self.host.ip,
            "SourcePort": self.host.log.random.randint(49152, 65535),
            "DestinationIp": ip,
            "DestinationPort": port,
        }
        self._record(3, at, Initiated="true", **ends)
        return ends

    def call(self, at: float, server: "Process", port: int) -> None:
        """A connection that both ends record."""
        ends = self.connect(at, server.host.ip, port, f"{server.host.name}.{DOMAIN}")
        server._record(3, at + 0.01, Initiated="false", **ends)

    def write(self, at: float, path: str) -> str:
        self._record(11, at, TargetFilename=path)
        return path

    def download(self, at: float, path: str, domain: str) -> str:
        mark = f"[ZoneTransfer]  ZoneId=3  HostUrl=https://{domain}/{basename(path)}"
        self._record(15, at + 0.1, TargetFilename=f"{path}:Zone.Identifier", Contents=mark)
        return self.write(at, path)

    def load(self, at: float, path: str) -> None:
        self._record(7, at, ImageLoaded=path, Signed="false")

    def set(self, at: float, key: str, value: str) -> None:
        self._record(13, at, EventType="SetValue", TargetObject=key, Details=value)

    def _towards(self, event: int, at: float, target: "Process", **fields: Any) -> None:
        guid = "ProcessGUID" if event == 10 else "ProcessGuid"
        for end, process in (("Source", self), ("Target", target)):
            fields |= {end + guid: process.guid, f"{end}ProcessId": process.pid}
            fields[f"{end}Image"] = process.image
        self.host.record(event, at, **fields)

    def open(self, at: float, target: "Process", access: str) -> None:
        self._towards(10, at, target, GrantedAccess=access)

    def inject(self, at: float, target: "Process") -> None:
        self._towards(8, at, target, StartModule="-")
