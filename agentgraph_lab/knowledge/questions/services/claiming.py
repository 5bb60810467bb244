"""Whether a question asks for a diagnosis."""

import re

from agentgraph_lab.analysis.services.kinds import meaning, spaced
from agentgraph_lab.knowledge.questions.services.cues import FAULT, KINDS, asks_why, kind_in, search
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.telemetry import Telemetry, find_telemetry
from agentgraph_lab.knowledge.telemetry.companions import companion_tables
from agentgraph_lab.knowledge.telemetry.promql import prometheus_in
from agentgraph_lab.sources.prometheus.source import ADDED_TABLES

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
_GOOD = r"availab\w+|success\w*|uptime|可用|成功"
_LOAD = r"traffic|requests?|throughput|rps|qps|流量|请求"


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
    of_a_fault = bool(search(FAULT, text)) or "service" in asked.params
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
    improved = improved and not words & english.RISES and not search(KINDS["errors"], text)
    is_comparison = search(f"than|by (?!\\d|how)\\w+|{_BY_CALENDAR}", text)
    return 0 if improved or is_comparison else 0.85
