"""Whether a question is one about a log of processes."""

import re
from contextlib import suppress

from agentgraph_lab.knowledge.graph import Graph
from agentgraph_lab.knowledge.graph.sysmon_fields import Fields
from agentgraph_lab.knowledge.questions.incident.counting import Count, count_in
from agentgraph_lab.knowledge.questions.incident.grounding import Grounded, Grounder, Unknown
from agentgraph_lab.knowledge.questions.incident.mentions import mentions_in, plainly
from agentgraph_lab.knowledge.reading.asked import Asked

_OF_SECURITY = re.compile(
    r"\b(?:alert|incident|intru|attack|compromis|malware|malicious|suspicious|breach|infect|threat"
    r"|lateral|hacked|implant|backdoor|beacon|exfiltrat|persistence|false (?:alarm|positive)"
    r"|credential|ransom|phish|web ?shell|c2\b|inject|escalat|patient zero|initial access|iocs?\b"
    r"|flagged|legit|involved|affected|spread|blast radius|process tree)"
    r"|告警|警报|入侵|攻击|可疑|恶意|失陷|安全事件|横向"
)
_OF_TRACING = re.compile(
    r"\b(?:trace|investigate|origin|root cause|unusual|wrong|happened|going on|benign|c[oa]me from"
    r"|odd\b|strange|clean\b|timeline)|\bwhat (?:did|has) .* (?:do|done)\b|\bhow did\b"
    r"|\b(?:why|who|what|when|did|was)\b.*\b(?:r[au]n|start|launch|spawn|execut|download|dropp?)"
    r"(?:e|ed)?\b|追踪|溯源|调查|异常|发生了|做了什么"
)
_OF_COUNTING = re.compile(
    r"\b(?:how many|number of|count|per|top \d+|average|most (?:common|frequent)|trend|share of)\b"
    r"|多少|统计|平均"
)
_OF_ROWS = re.compile(
    r"\b(?:list|rows?|columns?|events?|records?|describe|distinct|most|fewest|compar\w+|than|versus"
    r"|vs|r[io]se|f[ae]ll|\w+creas\w+|path|neighbou?r\w*|hops?|central\w*|communit\w+)\b|="
)


def is_process_log(graph: Graph | None) -> bool:
    return graph is not None and {"SPAWNED", "RAN", "INJECTED"} <= set(graph.model.types)


def plain_count(asked: Asked) -> Count | None:
    """Only a trace can say how many hosts were compromised."""
    return None if _OF_SECURITY.search(asked.question.lower()) else count_in(asked)


def claim(asked: Asked) -> float:
    text = (asked.typed or asked.question).lower()
    if asked.params.keys() & {"processes", "indicators", "screen"} or plain_count(asked):
        surely = 1.0
    elif _OF_SECURITY.search(text):
        surely = 0.9
    elif _OF_COUNTING.search(text):
        return 0
    elif _OF_TRACING.search(text):
        surely = 0.85
    else:
        surely = 0.7 * (mentions_in(plainly(text)).has_entity or _names_something(asked, text))
    return surely if surely and (is_process_log(asked.graph) or lacking(asked)) else 0


def _names_something(asked: Asked, text: str) -> bool:
    """A host, a user or a program, in a question that asks for no rows and no statistic."""
    is_log = any(not Fields(table).lacks() for table in asked.schema.values())
    if is_log and not _OF_ROWS.search(text) and (graph := asked.graph) and is_process_log(graph):
        with suppress(Unknown):
            return Grounder(asked, graph).ground(mentions_in(text)) != Grounded()
    return False


def lacking(asked: Asked) -> list[str]:
    """The one field that keeps a table from being read as Sysmon's."""
    lacks = (Fields(table).lacks() for table in asked.schema.values() if asked.has_tables)
    return next((one for one in lacks if len(one) == 1), [])
