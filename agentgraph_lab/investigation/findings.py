"""Findings as records and as a DataFrame, and how two runs' findings differ."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import sqlglot
from sqlglot import exp

from agentgraph_lab.agents.run import Run
from agentgraph_lab.agents.voice import in_its_language
from agentgraph_lab.chain import ResultRows, say
from agentgraph_lab.errors import InputError
from agentgraph_lab.investigation.json_values import json_value
from agentgraph_lab.report.numbers import format_number
from agentgraph_lab.report.prose import finite, localised, plain

AMOUNTS = ["baseline", "current", "contribution"]
COLUMNS = ["rank", "role", "kind", "subject", "label", "members", *AMOUNTS, "summary", "steps"]
DIFFERENCE_COLUMNS = ["role", "label", "change", "contribution_before", "contribution_now"]


@in_its_language
def finding_records(run: Run) -> list[dict[str, Any]]:
    return [
        {
            "rank": rank,
            "role": finding.role,
            "kind": finding.kind,
            "subject": json_value(finding.subject),
            "label": localised(finding.label, "metric" if finding.kind == "metric" else ""),
            "members": json_value(finding.members),
            "baseline": finite(finding.baseline),
            "current": finite(finding.current),
            "contribution": finite(finding.contribution),
            "summary": plain(finding.summary),
            "steps": list(finding.steps),
        }
        for rank, finding in enumerate(run.now.findings, start=1)
    ]


def findings_frame(run: Run) -> pd.DataFrame:
    frame = pd.DataFrame(finding_records(run), columns=COLUMNS)
    return frame.astype({"rank": "int64", **dict.fromkeys(AMOUNTS, "float64")})


def rows_behind(run: Run, rank: int, query: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
    found, goal = run.now.findings, run.now.goal
    if rank not in range(1, len(found) + 1):
        raise InputError(f"There is no finding of rank {rank!r}; there are {len(found)}.")
    finding = found[rank - 1]
    if goal is None or (rows := finding.rows) is None:
        raise InputError(f"Finding {rank} is a note, with no rows behind it.")
    if isinstance(rows, ResultRows):
        step = run.now.chain.find(rows.step)
        assert step is not None and step.frame is not None
        frame = step.frame if rows.positions is None else step.frame.iloc[list(rows.positions)]
        return frame.reset_index(drop=True).copy()
    table = exp.Table(this=exp.to_identifier(finding.table or goal.table, quoted=True))
    tree = exp.select("*").from_(table).where(sqlglot.parse_one(rows, "duckdb"))
    return query(run.source.render(tree))


def differences(run: Run) -> pd.DataFrame:
    """For a replay, its overall change and its causes beside those of the run it repeats."""

    def headline(records: list[dict[str, Any]]) -> dict[tuple[str, str], float]:
        return {
            (r["role"], r["label"]): math.nan if r["contribution"] is None else r["contribution"]
            for r in records
            if r["role"] == "cause" or r["kind"] == "metric"
        }

    original = run.journal.start.get("replay_of")
    if not original or run.now.status != "done":
        return pd.DataFrame(columns=DIFFERENCE_COLUMNS)
    before, now = headline(original["findings"]), headline(finding_records(run))
    rows = []
    for key in before | now:
        was, is_now = before.get(key, math.nan), now.get(key, math.nan)
        same = np.isclose(was, is_now, atol=0, equal_nan=True)
        change = "same" if same else "changed"
        change = "new" if key not in before else "gone" if key not in now else change
        rows.append((*key, change, was, is_now))
    return pd.DataFrame(rows, columns=DIFFERENCE_COLUMNS)


def difference_lines(run: Run) -> list[str]:
    frame = differences(run)
    if frame.empty:
        return []
    lines = [
        say(
            f"run.replay.{row['change']}.{row['role']}",
            label=row["label"],
            was=format_number(row["contribution_before"]),
            now=format_number(row["contribution_now"]),
        )
        for row in frame[frame["change"] != "same"].to_dict("records")
    ]
    return [plain(line) for line in lines or [say("run.replay.same")]]
