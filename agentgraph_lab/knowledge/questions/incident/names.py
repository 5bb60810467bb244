"""What a name looks like, and which known names it resembles."""

import re
from collections.abc import Iterable
from ipaddress import ip_address
from ntpath import basename, splitext

from rapidfuzz import fuzz

from agentgraph_lab.knowledge.questions.incident.mentions import Mentions, is_address

_ALIKE = 70
# Words of a question that are also the names of programs, accounts or hosts.
PLAIN = frozenset(
    re.findall(
        r"\w+",
        """a an the this that these those it its is was are were be been has have had do does did
        not no of to in on at by for from with and or as any all each every which what where
        when who why how find more net control system write setup update service services help
        print sort start run process processes host hosts user users account network local log
        logs trace alert incident there here our my one other another compromised affected
        involved activity time agent anyone anybody anything someone somebody something nothing
        everyone we i you he she they else malware ransomware code data machine server computer
        attacker intruder adversary program command script file environment domain software
        rdp smb wmi winrm dns vpn ssh http https usb utc further everything incidents alerts""",
    )
)


def resembling(name: str, known: Iterable[str]) -> list[str]:
    """A shared ending such as .exe makes no two names alike."""

    def core(text: str) -> str:
        stem, ending = splitext(basename(text.lower()))
        return stem if ending[1:].isalpha() else stem + ending

    def score(other: str) -> float:
        within = len(core(name)) > 3 and core(name) in core(other)
        return max(fuzz.ratio(core(name), core(other)), _ALIKE * within)

    scored = sorted((-score(other), other) for other in set(known))
    return [other for likeness, other in scored[:5] if -likeness >= _ALIKE]


def in_full(name: str, paths: Iterable[str], question: str) -> list[str]:
    """A file's name may have spaces, so the longest that the question spells out is meant."""
    if "\\" in name:
        return list(paths)
    spelled = {
        path: len(basename(path))
        for path in paths
        if re.search(rf"(?<![a-z0-9_.-]){re.escape(basename(path).lower())}", question)
    }
    return [path for path, length in spelled.items() if length == max(spelled.values())]


def is_a_name(word: str, said: Mentions) -> bool:
    """If such a word were passed over, the whole log would be told as its doing."""
    kind = said.introduced.get(word)
    stands_out = kind == "hosts" and word.isupper() and not said.text.isupper()
    named = word.lower() not in PLAIN and (kind == "names" or stands_out)
    return named or bool(re.fullmatch(r"[A-Za-z]+(?:-[A-Za-z]+)*[-_]?\d+\w*", word))


def spellings(text: str) -> set[str]:
    """Sysmon writes all eight groups of an IPv6 address, without their leading zeros."""
    if "." in text or not is_address(text):
        return {text}
    ip = ip_address(text)
    return {text, str(ip), ":".join(f"{int(part, 16):x}" for part in ip.exploded.split(":"))}
