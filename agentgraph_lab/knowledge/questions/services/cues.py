"""Whether a question asks for a diagnosis, and of what symptom."""

import re
from collections.abc import Sequence

from agentgraph_lab.analysis.services.kinds import meaning, spaced
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.telemetry import Telemetry, find_telemetry
from agentgraph_lab.knowledge.telemetry.companions import companion_tables
from agentgraph_lab.knowledge.telemetry.promql import prometheus_in
from agentgraph_lab.sources.prometheus.source import ADDED_TABLES

_FAULT = (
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
_TOLD = (
    r"spiked|spiking|jumped|surged|shot up|throwing|(?:is|are|was|were|got|been|keeps|seems|looks)"
    r"(?: so| very| really)? (?:slow|sluggish|laggy|failing|erroring|down|timing out)"
)
_FIGURES = (
    r"how (?:many|much|often)|highest|lowest|most|least|slowest|fastest|top|average|mean|total"
    r"|trend|plot|compare|than|what (?:is|was) the"
)
_PLAIN = r"^\W*(?:how (?:many|much|often)|list|count|show (?!me why|why)|plot|compare|what if)"
_BY_CALENDAR = r"months?|weeks?|quarters?|years?|weekends?|weekdays?"
_KINDS = {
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
_GOOD = r"availab\w+|success\w*|uptime|可用|成功"
_LOAD = r"traffic|requests?|throughput|rps|qps|流量|请求"


def search(pattern: str, text: str) -> re.Match[str] | None:
    """Whole words, which in Chinese have no spaces around them."""
    return re.search(f"{_EDGE}(?:{pattern}){_EDGE}", text, re.IGNORECASE)


def asks_why(text: str) -> bool:
    return bool(search(f"{_FAULT}|{_WHY}", text))


def asks_for_figures(asked: Asked, telemetry: Telemetry) -> bool:
    """Of samples that no other pattern can read, which would answer from the list of metrics."""
    text = asked.typed or asked.question
    if telemetry.has_rows or asks_why(text) or search(f"{_TOLD}|metrics?", text) or asked.params:
        return False
    own = {telemetry.table.name, *ADDED_TABLES, *companion_tables(asked.schema)}
    is_measured = kind_in(text) or search(_LOAD, text)
    return bool(is_measured and search(_FIGURES, text) and own >= asked.schema.keys())


def claim(asked: Asked) -> float:
    text = asked.typed or asked.question
    if (server := prometheus_in(asked.schema)) and asks_for_figures(asked, server):
        return 0.95
    if not (asks_why(text) or search(_TOLD, text) or "service" in asked.params):
        return 0
    if re.search(_PLAIN, text, re.IGNORECASE) or not (telemetry := find_telemetry(asked.schema)):
        return 0
    of_a_fault = bool(search(_FAULT, text)) or "service" in asked.params
    if not telemetry.is_certain:
        return 0.85 * bool(of_a_fault and search(r"(?:micro)?services?|服务", text))
    words = set(spaced(text).split())
    others = {
        word
        for table in asked.schema.values()
        for found in table.own_columns.values()
        if table is not telemetry.table and found.role == "measure"
        if meaning(found.name).kind == "other"
        for word in [spaced(found.name)]
    }
    kind = kind_in(text)
    if kind is None and (words & others or (search(_LOAD, text) and not of_a_fault)):
        return 0
    if of_a_fault:
        return 0.85
    improved = words & english.FALLS - {"down"} and kind and not search(_GOOD, text)
    improved = improved and not words & english.RISES and not search(_KINDS["errors"], text)
    is_comparison = search(f"than|by (?!\\d|how)\\w+|{_BY_CALENDAR}", text)
    return 0 if improved or is_comparison else 0.85


def kind_in(text: str) -> str | None:
    """The first that is named."""
    hits = [(hit.start(), kind) for kind, words in _KINDS.items() if (hit := search(words, text))]
    return min(hits)[1] if hits else None


def place_of_symptom(text: str) -> int | None:
    hit = search("|".join(_KINDS.values()), text)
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
    known = "|".join((_FAULT, _WHY, *_KINDS.values(), "s|t|whats|(?:is|was|are|does|did)n['’]?t?"))
    return word.lower() in _ORDINARY or bool(re.fullmatch(f"{known}|\\d+th", word, re.IGNORECASE))
