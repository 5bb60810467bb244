"""Where edits have left rows out, so that a part is never read as the whole."""

from agentgraph_lab.chain import Chain
from agentgraph_lab.knowledge.query_edits import all_of
from agentgraph_lab.report.snapshot import Narrowing


def narrowings(chain: Chain) -> list[Narrowing]:
    planned = [step for step in chain if step.lead.uses is not None]
    found: list[Narrowing] = []
    for step in chain:
        if not step.edited:
            continue
        if own := chain.own_filters(step):
            everywhere = all(set(own) <= set(other.filters) for other in planned)
            reach = "whole" if everywhere else "part"
            found.append({"step": step.id, "reach": reach, "filter": all_of(own)})
        if step.partial and step.lead.uses is not None:
            found.append({"step": step.id, "reach": "unknown", "filter": ""})
    return found
