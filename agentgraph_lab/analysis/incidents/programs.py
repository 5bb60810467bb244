"""What kind of program a path is, on any Windows host."""

import re
from functools import lru_cache
from ntpath import basename
from typing import Literal

Kind = Literal[
    "system",  # hosts other programs' work, so it links what is unrelated
    "console",
    "carrier",  # brings files in: a browser, a mail client, an archiver
    "document",
    "server",
    "installed",
    "windows",
    "interpreter",  # does whatever its arguments say
    "remote tool",
    "loose",  # runs from a folder that software is not installed in
]
# An intruder's code runs in these without having to take them over.
CAPABLE = ("interpreter", "remote tool", "loose")
# A trace stops at these, unless they were taken over.
ORDINARY = ("system", "console", "carrier", "installed")


def _programs(names: str) -> frozenset[str]:
    return frozenset(f"{name}.exe" for name in names.split())


SYSTEM = _programs(
    """smss csrss wininit winlogon services lsass lsaiso svchost explorer userinit dwm sihost
    taskhost taskhostw taskhostex taskeng runtimebroker dllhost wmiprvse spoolsv splwow64 ctfmon
    searchindexer searchprotocolhost searchfilterhost searchapp searchui searchhost fontdrvhost
    backgroundtaskhost logonui consent smartscreen sppsvc trustedinstaller tiworker audiodg
    startmenuexperiencehost shellexperiencehost applicationframehost securityhealthsystray
    securityhealthservice rdpclip unsecapp wudfhost sysmon sysmon64"""
)
DISCOVERY = _programs(
    """whoami systeminfo tasklist ipconfig netstat nltest quser qwinsta hostname arp route nbtstat
    net net1 dsquery klist gpresult"""
)
_INTERPRETERS = _programs(
    """cmd powershell powershell_ise pwsh wscript cscript mshta rundll32 regsvr32 msbuild
    installutil regasm regsvcs cmstp hh certutil bitsadmin curl wsmprovhost winrshost scrcons
    python pythonw bash forfiles mavinject odbcconf"""
)
_REMOTE_TOOLS = _programs("wmic sc schtasks at winrs mstsc psexec psexec64 paexec ssh mmc")
_INSTALLED: dict[Kind, frozenset[str]] = {
    "carrier": _programs(
        """msedge chrome firefox iexplore opera brave microsoftedge microsoftedgecp browser_broker
        outlook thunderbird 7zfm 7zg winrar"""
    ),
    "document": _programs("winword excel powerpnt onenote msaccess mspub visio acrord32 acrobat"),
    "server": _programs("w3wp httpd nginx php-cgi sqlservr tomcat8 tomcat9 tomcat10"),
}
_WINDOWS = re.compile(r"[a-z]:\\windows\\(?!temp\\|(?:system32\\)?tasks\\|tracing\\|debug\\)")
_SOFTWARE = re.compile(
    r"[a-z]:\\(?:program files[^\\]*\\[^\\]+|programdata\\microsoft\\windows defender[^\\]*"
    r"|windowsazure|packages\\plugins"
    r"|users\\[^\\]+\\appdata\\local\\(?:programs|microsoft\\(?:teams|onedrive)|google))\\"
)
_RUNNABLE = "exe|dll|scr|com|cpl|xll|msi|ps1|bat|cmd|vbs|vbe|js|jse|wsf|hta|sct|xsl|xml|csproj|py"
_OPENABLE = f"{_RUNNABLE}|doc[xm]?|xls[xmb]?|ppt[xm]?|rtf|pdf|one|chm|inf"
# The last such path among a command's arguments. Both Python and SQL read it.
NAMED_FILE = rf'.+[ ",=@:]([a-z]:\\[^":,|<>]*\.(?:{_OPENABLE}))\b'


def name_of(path: str) -> str:
    return basename(path).lower()


@lru_cache(maxsize=10_000)
def kind_of(image: str) -> Kind:
    path, name = image.lower().removeprefix("\\??\\"), name_of(image)
    if "\\" not in path and not name.endswith(".exe"):
        # "System", "Registry", and what the sensor writes for a process that it does not know.
        return "system"
    if name in _INTERPRETERS:
        return "interpreter"
    if name in _REMOTE_TOOLS:
        return "remote tool"
    in_windows = bool(_WINDOWS.match(path)) or "\\" not in path
    if in_windows and name in SYSTEM:
        return "system"
    if in_windows and name == "conhost.exe":
        return "console"
    # The Windows folder itself is where a file copied to the share ADMIN$ lands.
    if not _SOFTWARE.match(path) and (not in_windows or path.count("\\") == 2):
        return "windows" if in_windows and name in ("notepad.exe", "regedit.exe") else "loose"
    known = (kind for kind, names in _INSTALLED.items() if name in names)
    return next(known, "windows" if in_windows else "installed")


def is_runnable(path: str) -> bool:
    # PowerShell writes such a file each time that it starts.
    return bool(re.search(rf"\.(?:{_RUNNABLE})$", path)) and "__psscriptpolicytest" not in path


def is_openable(path: str) -> bool:
    return bool(re.search(rf"\.(?:{_OPENABLE})$", path))


def is_in_place(path: str) -> bool:
    """Whether a file lies where Windows or installed software keeps its own."""
    return bool(_SOFTWARE.match(path) or (_WINDOWS.match(path) and path.count("\\") > 2))


def named_file(command: str) -> str | None:
    found = re.match(NAMED_FILE, command.lower())
    return found[1] if found else None
