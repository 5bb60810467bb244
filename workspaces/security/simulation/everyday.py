"""A working day, with the administrators, installers and agents that look like an intruder."""

from random import Random

from .log import BROWSER, ENCODED, OFFICE, POWERSHELL, WINDOWS, Host, Process

DAY = 8 * 3600
SITES = ("news", "mail", "docs", "maps", "shop", "wiki", "video", "cdn", "travel", "bank")
UPDATES = ("198.51.100.200", 443, "updates.example.com")
CHECKS = (
    ("whoami.exe", "/groups"),
    ("ipconfig.exe", "/all"),
    ("systeminfo.exe", ""),
    ("tasklist.exe", "/svc"),
    ("net.exe", "user /domain"),
    ("nltest.exe", "/dclist:corp"),
    ("netstat.exe", "-ano"),
    ("quser.exe", ""),
)
RUN_KEY = "HKU\\S-1-5-21-1\\Software\\Microsoft\\Windows\\CurrentVersion\\Run\\"
SERVICES = "HKLM\\System\\CurrentControlSet\\Services\\"
REMOTE_WAYS = ("winrm", "wmi", "service", "task", "desktop")


def run_remotely(
    caller: Process, target: Host, at: float, way: str, image: str, arguments: str
) -> list[Process]:
    """What starts on the target, which is the same for an administrator as for an intruder."""
    there, user = target.running, caller.host.account
    if way == "winrm":
        caller.call(at, there["system"], 5985)
        shell = there["svchost"].start(at + 0.6, "wsmprovhost.exe", "-Embedding", user)
        return [shell, shell.start(at + 2, image, arguments)]
    if way == "desktop":
        client = caller.start(at - 3, "mstsc.exe", f"/v:{target.name}")
        client.call(at, there["svchost"], 3389)
        first = there["winlogon"].start(at + 9, "userinit.exe", user=user)
        desktop = first.start(at + 10, "C:\\Windows\\explorer.exe")
        desktop.start(at + 14, "SecurityHealthSystray.exe")
        return [client, desktop.start(at + 45, image, arguments)]
    caller.host.running["svchost"].call(at - 0.1, there["svchost"], 135)
    if way == "wmi":
        caller.call(at, there["svchost"], 49667)
        return [there["wmi"].start(at + 1, image, arguments, user)]
    if way == "task":
        tool = caller.start(at - 1, "schtasks.exe", f"/run /s {target.name} /tn Maintenance")
        tool.call(at, there["scheduler"], 49666)
        return [tool, there["scheduler"].start(at + 1, image, arguments)]
    caller.call(at, there["services"], 49670)
    there["services"].set(at + 0.4, SERVICES + "RemoteJob\\ImagePath", f"{image} {arguments}")
    return [there["services"].start(at + 0.8, image, arguments)]


def look_around(shell: Process, at: float, random: Random) -> list[Process]:
    chosen = random.sample(CHECKS, random.randint(2, 5))
    return [shell.start(at + 4 + 9 * n, *check) for n, check in enumerate(chosen)]


def work(hosts: list[Host], random: Random) -> list[Process]:
    """Returns the processes on which an alert might fire by mistake."""
    controller, *others = hosts
    alike = []
    for host in hosts:
        alike += _system(host, controller, random)
    for host in others[1:]:
        _office(host, hosts[1], random)
        if random.random() < 0.4:
            alike += _install(host, random)
    for desk in random.sample(others[1:], 2):
        alike += _administer(desk, hosts, random)
    return alike + _build(random.choice(others[1:]), random)


def _system(host: Host, controller: Host, random: Random) -> list[Process]:
    own = host.running
    for _ in range(45):
        at = random.uniform(0, DAY)
        parent, image, arguments = random.choice(
            [
                ("services", "svchost.exe", "-k netsvcs -p"),
                ("services", "sppsvc.exe", ""),
                ("scheduler", "taskhostw.exe", ""),
                ("svchost", "dllhost.exe", "/Processid:{AB8902B4}"),
                ("svchost", "backgroundTaskHost.exe", "-ServerName:App"),
                ("spoolsv", "splwow64.exe", "8192"),
            ]
        )
        started = own[parent].start(at, image, arguments)
        own["antivirus"].open(at + 0.1, started, "0x1fffff")
        own["antivirus"].open(at + 9, own["lsass"], "0x1410")
        own["svchost"].connect(at + 20, *UPDATES)
        if host is not controller:
            own["lsass"].call(at + 40, controller.running["lsass"], random.choice([88, 389, 49669]))
    own["winlogon"].inject(random.uniform(0, DAY), own["csrss"])
    alike = []
    for hour in range(0, 8, 2):
        at = hour * 3600 + random.uniform(0, 900)
        hidden = f"-NoProfile -WindowStyle Hidden -EncodedCommand {ENCODED}"
        inventory = own["agent"].start(at, POWERSHELL, hidden)
        inventory.connect(at + 6, "198.51.100.201", 443, "fleet.example.com")
        alike += [inventory, inventory.start(at + 2, "systeminfo.exe")]
    at = random.uniform(0, DAY)
    updater = own["scheduler"].start(at, "C:\\Program Files\\Reader\\update.exe", "/silent")
    updater.connect(at + 1, *UPDATES)
    setup = updater.write(at + 5, f"C:\\Windows\\Temp\\reader-{random.randint(100, 999)}.exe")
    patch = updater.start(at + 9, setup, "/quiet")
    patch.connect(at + 10, *UPDATES)
    return [*alike, patch, patch.start(at + 12, "cmd.exe", "/c del C:\\Windows\\Temp\\reader.log")]


def _office(host: Host, files: Host, random: Random) -> None:
    desktop = host.running["explorer"]
    browser = host.running["browser"] = desktop.start(random.uniform(0, 200), BROWSER)
    host.running["mail"] = desktop.start(random.uniform(0, 200), OFFICE + "OUTLOOK.EXE")
    for _ in range(60):
        at, site = random.uniform(300, DAY), random.randrange(len(SITES))
        browser.start(at, BROWSER, "--type=renderer")
        browser.connect(at + 1, f"198.51.100.{10 + site}", 443, f"{SITES[site]}.example.com")
        browser.write(
            at + 2, f"{host.home}AppData\\Local\\Edge\\Cache\\f_{random.getrandbits(20):x}"
        )
    for _ in range(12):
        at = random.uniform(300, DAY)
        program, suffix = random.choice([("WINWORD.EXE", "docx"), ("EXCEL.EXE", "xlsx")])
        path = f"{host.home}Documents\\report-{random.randint(1, 99)}.{suffix}"
        desktop.start(at, OFFICE + program, f'"{path}"').write(at + 60, path)
        host.running["system"].call(at + 2, files.running["system"], 445)
    chat = desktop.start(random.uniform(0, 300), f"{host.home}AppData\\Local\\Chat\\chat.exe")
    for at in range(400, DAY, 900):
        chat.connect(at, "198.51.100.202", 443, "chat.example.com")


def _install(host: Host, random: Random) -> list[Process]:
    at, name = random.uniform(400, DAY), random.choice(["notes", "zipper", "viewer", "meet"])
    vendor = (f"203.0.113.{random.randint(200, 250)}", 443, f"{name}.example.org")
    host.running["browser"].connect(at, *vendor)
    path = f"{host.home}Downloads\\{name}-setup.exe"
    host.running["browser"].download(at + 2, path, vendor[2])
    setup = host.running["explorer"].start(at + 30, path)
    setup.connect(at + 33, *vendor)
    program = setup.write(at + 40, f"{host.home}AppData\\Local\\{name}\\{name}.exe")
    setup.set(at + 41, RUN_KEY + name, program)
    app = setup.start(at + 45, program)
    for beat in range(random.randint(1, 12)):
        app.connect(at + 50 + 300 * beat, *vendor)
    return [setup, app, setup.start(at + 46, "cmd.exe", f'/c del "{path}"')]


def _administer(desk: Host, hosts: list[Host], random: Random) -> list[Process]:
    at = random.uniform(400, DAY / 2)
    console = desk.running["explorer"].start(at, POWERSHELL)
    alike = [console, *look_around(console, at, random)]
    console.open(at + 70, desk.running["spoolsv"], "0x1f3fff")
    if random.random() < 0.5:
        console.connect(at + 80, "203.0.113.199", 443, "gallery.example.org")
    for target in random.sample([host for host in hosts if host is not desk], 3):
        at += random.uniform(200, 3000)
        way = random.choice(REMOTE_WAYS)
        started = run_remotely(
            console, target, at, way, WINDOWS + "cmd.exe", "/c C:\\IT\\check.bat"
        )
        alike += [started[-1], *look_around(started[-1], started[-1].began, random)]
    job = "/create /tn Cleanup /sc daily /tr C:\\IT\\cleanup.bat"
    return [*alike, console.start(at + 100, "schtasks.exe", job)]


def _build(host: Host, random: Random) -> list[Process]:
    at = random.uniform(400, DAY)
    editor = host.running["explorer"].start(at, "C:\\Program Files\\Editor\\editor.exe")
    shell = editor.start(at + 20, POWERSHELL, "-NoProfile -ExecutionPolicy Bypass -File build.ps1")
    compiler = shell.start(
        at + 25, "C:\\Windows\\Microsoft.NET\\Framework64\\MSBuild.exe", "app.sln"
    )
    app = shell.start(at + 40, compiler.write(at + 30, f"{host.home}source\\app\\bin\\app.exe"))
    app.connect(at + 42, "203.0.113.198", 8443, "staging.example.org")
    return [shell, compiler, app]
