"""The records that an intrusion would leave. Its commands are placeholders that do nothing."""

from random import Random

from .everyday import REMOTE_WAYS, RUN_KEY, look_around, run_remotely
from .log import ENCODED, OFFICE, POWERSHELL, WINDOWS, Host, Process

ENTRIES = ("document", "download", "script", "page")
LAUNCHERS = (f"-nop -w hidden -enc {ENCODED}", f"-NonI -W 1 -e {ENCODED}", f"-ec {ENCODED}")
NAMES = ("syncagent", "msupd", "helper64", "printfix", "cachesvc", "netcheck")


class Intrusion:
    """`members` are its processes, in no order; `origin` is the first."""

    def __init__(self, hosts: list[Host], random: Random) -> None:
        self.random = random
        self.at = random.uniform(1800, 12000)
        self.members: list[Process] = []
        self.ways: list[str] = []
        domain = f"{random.choice(['static', 'api', 'sync'])}-{random.randint(10, 99)}.example.net"
        self.server = (
            f"203.0.113.{random.randint(2, 190)}",
            random.choice([443, 80, 8443]),
            domain,
        )
        first = random.choice(hosts[2:])
        implant = self._enter(first)
        self.origin = self.members[0]
        targets = random.sample([host for host in hosts if host is not first], random.randint(1, 3))
        for target in targets:
            implant = self._settle(implant)
            moved = self._move(implant, target)
            implant = moved if random.random() < 0.6 or target is targets[-1] else implant
        self._finish(self._settle(implant))

    def _later(self, most: float = 400) -> float:
        self.at += self.random.uniform(most / 5, most)
        return self.at

    def _own(self, process: Process) -> Process:
        self.members.append(process)
        return process

    def _calling(self, process: Process) -> Process:
        for beat in range(self.random.randint(1, 15)):
            process.connect(max(self.at, process.began) + 2 + 60 * beat, *self.server)
        return process

    def _drop(self, writer: Process, suffix: str = "exe") -> str:
        folder = self.random.choice(
            ["C:\\ProgramData\\", "C:\\Users\\Public\\", "C:\\Windows\\Temp\\"]
        )
        name = f"{self.random.choice(NAMES)}{self.random.randint(1, 99)}.{suffix}"
        return writer.write(self._later(60), folder + name)

    def _enter(self, host: Host) -> Process:
        way, own = self.random.choice(ENTRIES), host.running
        self.ways.append(way)
        suffix = {"document": "docm", "download": "exe", "script": "js", "page": "hta"}[way]
        path = f"{host.home}Downloads\\invoice-{self.random.randint(1000, 9999)}.{suffix}"
        own["mail" if way == "document" else "browser"].download(self.at, path, "files.example.net")
        at = self._later(90)
        if way == "download":
            return self._calling(self._own(own["explorer"].start(at, path)))
        opener = {"document": OFFICE + "WINWORD.EXE", "script": "wscript.exe", "page": "mshta.exe"}
        first = self._own(own["explorer"].start(at, opener[way], f'"{path}"'))
        if self.random.random() < 0.4:
            first = self._own(first.start(self._later(10), "cmd.exe", "/c start /min powershell"))
        shell = first.start(self._later(10), POWERSHELL, self.random.choice(LAUNCHERS))
        return self._calling(self._own(shell))

    def _settle(self, implant: Process) -> Process:
        """Look around, and perhaps go on in another process."""
        shell = self._own(implant.start(self._later(), "cmd.exe"))
        self.members += look_around(shell, self.at, self.random)
        self.at += 60
        way = self.random.choice(["stay", "inject", "task", "run key", "library"])
        self.ways.append(way)
        own = implant.host.running
        if way == "inject":
            victim = own[self.random.choice(["spoolsv", "explorer"])]
            if victim in self.members:
                return implant
            implant.open(self._later(), victim, "0x147a")
            # Not every way of injecting starts a thread that the sensor sees.
            if self.random.random() < 0.7:
                implant.inject(self.at + 0.01, victim)
            implant = self._calling(self._own(victim))
        elif way == "task":
            path = self._drop(implant)
            job = f"/create /tn Sync /sc minute /tr {path}"
            self._own(implant.start(self._later(30), "schtasks.exe", job))
            implant = self._calling(self._own(own["scheduler"].start(self._later(), path)))
        elif way == "run key":
            path = self._drop(implant)
            implant.set(self._later(30), RUN_KEY + "Sync", path)
            implant = self._calling(self._own(own["explorer"].start(self._later(900), path)))
        elif way == "library":
            path = self._drop(implant, "dll")
            loader = own["wmi"].start(self._later(30), "rundll32.exe", f"{path},Start")
            loader.load(self.at + 0.1, path)
            implant = self._calling(self._own(loader))
        if self.random.random() < 0.6:
            tool = self._own(implant.start(self._later() + 70, self._drop(implant)))
            self.at = tool.began
            tool.open(self.at + 1, own["lsass"], "0x1010")
            tool.write(self.at + 3, "C:\\Windows\\Temp\\debug.dmp")
        return implant

    def _move(self, implant: Process, target: Host) -> Process:
        way = self.random.choice(REMOTE_WAYS)
        self.ways.append(way)
        image, arguments = POWERSHELL, self.random.choice(LAUNCHERS)
        if self.random.random() < 0.4:
            implant.host.running["system"].call(self._later(), target.running["system"], 445)
            image, arguments = self._drop(target.running["system"]), ""
        elif self.random.random() < 0.5:
            image, arguments = WINDOWS + "cmd.exe", f"/c powershell {arguments}"
        started = run_remotely(implant, target, self._later(), way, image, arguments)
        self.members += started
        moved, self.at = started[-1], started[-1].began
        if image.endswith("cmd.exe"):
            rest = arguments.removeprefix("/c powershell ")
            moved = self._own(moved.start(self._later(1), POWERSHELL, rest))
        return self._calling(moved)

    def _finish(self, implant: Process) -> None:
        packer = implant.start(self._later(), "tar.exe", "-cf C:\\ProgramData\\out.zip D:\\Shares")
        self._own(packer).write(self.at + 5, "C:\\ProgramData\\out.zip")
        if self.random.random() < 0.4:
            self._own(implant.start(self._later(), "wevtutil.exe", "cl Security"))
