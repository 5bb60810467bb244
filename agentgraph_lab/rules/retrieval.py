"""What was retrieved answers nothing, but a passage may be worth reading beside the answer."""

from agentgraph_lab.chain import Assessment, caveat, say
from agentgraph_lab.steps import Context

WORTH_READING = 0.35


def judge(context: Context) -> Assessment:
    frame, step = context.frame, context.step
    kinds = ("pattern", "example", "passage")
    counts = {kind: int((frame["kind"] == kind).sum()) for kind in kinds}
    reason = say("retrieval.found", **counts, nodes=len(frame) - sum(counts.values()))
    passages = frame[(frame["kind"] == "passage") & (frame["score"] >= WORTH_READING)]
    pointers = tuple(
        caveat("see also", say("retrieval.see_also", passage=name, cites=step.id), step.id)
        for name in passages["name"].head(1)
    )
    return Assessment(reason, proximity=0.05, findings=pointers)


RULES = {"retrieval": judge}
STEP_NAMES = frozenset({"retrieved"})
