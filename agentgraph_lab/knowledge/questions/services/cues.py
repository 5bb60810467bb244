"""The words of a question about an alert, and the symptom that they name."""

import re
from collections.abc import Sequence

from agentgraph_lab.analysis.services.kinds import meaning, spaced
from agentgraph_lab.knowledge.reading import vocabulary as english

FAULT = (
    r"root[ -]?causes?|rca|culprit|at fault|faulty|to blame|diagnos\w+|troubleshoot|debug|triage"
    r"|problems?|issues?|trouble|anomal\w+"
    r"|incident|outage|alert\w*|alarm\w*|paged|degrad\w+|unhealthy|misbehav\w+|broke|broken"
    r"|根因|根本原因|故障|告警|排查|诊断"
)
_WHY = (
    r"why|how come|caus\w+|reasons?|explain|investigate|responsible|blame|behind|wrong|happen\w*"
    r"|going on|what(?: is| was|['’]?s)? (?:ma[dk]e|makes|making|slowed|slowing|up with)"
    r"|look into|origin\w*|source of"
    r"|为什么|为何|原因|怎么了|怎么回事|导致|什么问题|发生"
)
KINDS = {
    "latency": r"latenc\w+|slow\w*|sluggish|laggy|response times?|duration|delay\w*|p(?:50|75|9\d+)"
    r"|延迟|时延|耗时|慢|响应时间",
    "errors": r"errors?|erroring|fail\w*|[5]xx|50\ds?|exceptions?|time ?outs?|timing out"
    r"|(?:un)?availab\w+|success\w*|uptime|错误|报错|失败|可用|成功率|超时",
    "cpu": "cpu|处理器",
    "memory": "memory|ram|oom|内存",
    "disk": "disk|磁盘",
    "queue": "queue|backlog|队列",
}
_QUALIFIERS = (
    ("average|avg|mean|平均", "average|avg|mean"),
    ("median|中位", "median|50"),
    (r"(?:un)?availab\w+|uptime|可用", r"availab\w+|uptime"),
    (r"success\w*|成功", r"success\w*"),
    (r"errors?|错误", r"errors?"),
)
_EDGE = "(?:(?<![a-z0-9])|(?![a-z0-9]))"


def search(pattern: str, text: str) -> re.Match[str] | None:
    """Whole words, which in Chinese have no spaces around them."""
    return re.search(f"{_EDGE}(?:{pattern}){_EDGE}", text, re.IGNORECASE)


def asks_why(text: str) -> bool:
    return bool(search(f"{FAULT}|{_WHY}", text))


def kind_in(text: str) -> str | None:
    """The first that is named."""
    hits = [(hit.start(), kind) for kind, words in KINDS.items() if (hit := search(words, text))]
    return min(hits)[1] if hits else None


def place_of_symptom(text: str) -> int | None:
    hit = search("|".join(KINDS.values()), text)
    return hit.start() if hit else None


def metrics_meant(text: str, kind: str, metrics: Sequence[str]) -> list[str]:
    """Those of the kind, narrowed by words such as "average" and "p99"."""
    found = [name for name in metrics if (meaning(name).kind, meaning(name).side) == (kind, "own")]
    wanted = [in_name for said, in_name in _QUALIFIERS if search(said, text)]
    if percentile := search(r"p(\d\d)|(\d\d)th percentile", text):
        wanted.append(percentile[1] or percentile[2])
    for words in wanted:
        found = [name for name in found if search(words, spaced(name))] or found
    return found


_ORDINARY = (
    english.FILLER
    | english.CHANGES
    | english.INQUIRIES
    | english.JUDGEMENTS
    | english.HIGH
    | english.LOW
    | english.ARTICLES
    | english.PREPOSITIONS
    | english.SUDDEN
    | english.among(
        """service services microservice microservices component components dependency dependencies
        system site app cluster production prod metric metrics rate rates time times usage use
        request requests traffic average avg mean median percentile tail root fault faults utc gmt
        around about near roughly approximately since starting started start starts began begin
        beginning fired firing fires triggered went going go on off out up down anything something
        everything abnormal unusual find
        identify locate look into come made source blame users customers got get getting became
        become seeing see saw now right just ago call calls graph trace performance responding
        response return returning throwing throw and or but so which who one likely most rank
        slo sla breach breached upstream downstream help figure tell again first timing timed
        slowing happen worse last latest current currently recent recently make makes making
        deploy deploys deployed deployment deployments release releases rollout rollouts other
        others else affected impacted also too still keeps seems looks very really spiking"""
    )
)


def is_ordinary(word: str) -> bool:
    """A word that can stand in such a question without naming anything in the data."""
    known = "|".join((FAULT, _WHY, *KINDS.values(), "s|t|whats|(?:is|was|are|does|did)n['’]?t?"))
    return word.lower() in _ORDINARY or bool(re.fullmatch(f"{known}|\\d+th", word, re.IGNORECASE))
