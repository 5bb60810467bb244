"""What a workspace knows about the question, found once and shown as the chain's first step."""

import time
from typing import Any, cast

import pandas as pd

from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Lead, say
from agentgraph_lab.knowledge.retrieval import Retrieved, retrieve
from agentgraph_lab.patterns import library
from agentgraph_lab.sources.base import Result

NAME = "retrieved"


def retrieved(run: Run) -> Retrieved:
    """The search for this run's question, made at most once in a pass."""
    if NAME not in run.now.memo:
        run.now.memo[NAME] = retrieve(run.question, run.schema, run.domain, library(run.domain))
    return cast(Retrieved, run.now.memo[NAME])


def retrieval_lead(run: Run) -> Lead:
    found = _recorded(run)
    how = "vectors" if found["model"] else "failed" if found["problem"] else "words"
    why = say(f"retrieval.why.{how}", model=found["model"] or "", problem=found["problem"] or "")
    return Lead(NAME, "Retrieval", say("retrieval.title"), why, rule="retrieval")


def hits(run: Run) -> tuple[Result, float]:
    """The step's result, and the seconds that it took."""
    found = _recorded(run)
    return Result(pd.DataFrame(found["hits"])), found["seconds"]


def _recorded(run: Run) -> dict[str, Any]:
    if not run.journal.select(NAME):
        began = time.perf_counter()
        found = retrieved(run)
        run.journal.record(
            NAME,
            hits=found.frame().to_dict("list"),
            model=found.model,
            problem=found.problem,
            seconds=time.perf_counter() - began,
        )
    return run.journal.select(NAME)[0]
