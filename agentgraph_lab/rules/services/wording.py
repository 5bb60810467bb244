"""Parts of sentences and findings that several rules share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from agentgraph_lab.chain import Figure, Finding, ResultRows, Sentence, Step, caveat, say
from agentgraph_lab.knowledge.telemetry import Selection
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.metric_check import filters_of, span_of, telemetry_of

MOST_NAMES = 3


def listed(names: Sequence[str]) -> tuple[str | Sentence, ...]:
    if len(names) <= MOST_NAMES:
        return tuple(names)
    return (*names[: MOST_NAMES - 1], say("services.more", rows=len(names) - MOST_NAMES + 1))


def clock(moment: Any) -> str:
    return f"{pd.Timestamp(moment):%H:%M}"


def moved(normal: float, during: float) -> Sentence:
    return say("services.rose" if during > normal else "services.fell")


def since(moment: Any) -> Sentence | str:
    return "" if pd.isna(moment) else say("services.since", text=clock(moment))


def what(change: Any) -> Sentence | str:
    return "" if pd.isna(change) else say("services.what", text=str(change))


def figures(step: Step, row: int) -> dict[str, Figure]:
    return {"before": step.cite(row, "normal"), "after": step.cite(row, "during")}


def rows_of(context: Context, service: str, step: str, frame: pd.DataFrame) -> str | ResultRows:
    """The service's samples in the period or, where those are in no table, its rows of a step."""
    period, seconds = span_of(context, "period"), context.goal.params["step"]
    selection = Selection(*period, seconds, [service], filters=filters_of(context))
    own = tuple(np.flatnonzero(frame["service"] == service).tolist())
    return telemetry_of(context).rows(selection) or ResultRows(step, own)


def warnings(context: Context) -> tuple[Finding, ...]:
    """Those that a server sent with its samples, each once."""
    earlier = (step.frame for step in context.ancestors.values() if step.frame is not None)
    told = {text for frame in earlier for text in frame.attrs.get("warnings", ())}
    return tuple(
        caveat("warning from the source", say("services.warning", text=text), context.step.id)
        for text in context.frame.attrs.get("warnings", ())
        if text not in told
    )
