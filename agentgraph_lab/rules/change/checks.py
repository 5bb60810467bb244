"""Whether the data can be trusted, and which rows and columns the drill-down must leave out."""

import math
from dataclasses import replace

import pandas as pd
from sqlglot import exp

from agentgraph_lab.chain import Assessment, Finding, Lead, caveat, say
from agentgraph_lab.rules.change.change import Change
from agentgraph_lab.rules.change.reach import reach_of
from agentgraph_lab.sources.render import to_sql
from agentgraph_lab.steps import Context


def judge_quality(context: Context) -> Assessment:
    change, frame = Change(context), context.frame
    key = "change.quality.reason" if "distinct_rows" in frame else "change.quality.reason.large"
    reason = say(key, count=len(frame), units=change.unit(True))
    return Assessment(reason, non_empty=not frame.empty, proximity=0.2)


def judge(context: Context) -> Assessment:
    change, step = Change(context), context.step
    if context.earlier("overall") is None or math.isnan(change.size):
        return Assessment(say("change.checks.nothing"), proximity=0)
    if change.measure.shape == "other":
        reason = say("change.checks.indivisible", metric=change.metric)
        note = replace(
            caveat("metric cannot be split", reason, step.id), prose=(reason,), position=9
        )
        return Assessment(reason, proximity=0.1, outcome="inconclusive", findings=(note,))
    failed = tuple(say(f"change.checks.name.{check}") for check in change.faults["check"].unique())
    reason = say("change.checks.failed", checks=failed) if failed else say("change.checks.passed")
    if not change.comparison.over_time:
        reason = say("change.checks.same_rows")
    drill, notes = _drill_down(change)
    leads, fallback = drill, (change.conclusion(),)
    if (change.faults["check"] == "single_row").any():
        leads, fallback = (
            change.lead("largest_rows", "largest_rows", "largest_rows", limit=5),
            (drill,),
        )
    return Assessment(
        reason,
        proximity=0.4,
        plausible=not failed,
        findings=tuple(notes),
        leads=(leads,),
        fallback=fallback,
    )


def judge_largest_rows(context: Context) -> Assessment:
    change = Change(context)
    return Assessment(
        say("change.largest_rows.reason"),
        non_empty=not context.frame.empty,
        proximity=0.7,
        leads=(_drill_down(change)[0],),
        fallback=(change.conclusion(),),
    )


def _drill_down(change: Change) -> tuple[Lead, list[Finding]]:
    """The first level, with notes on what it leaves out."""
    reach = reach_of(change)
    notes = [caveat("columns not searched", note, change.context.step.id) for note in reach.notes]
    leave_out = _faulty_rows(change)
    if _spoilt(change):
        return change.conclusion(), notes
    if not reach.names:
        return change.lead("cells", "cells", "cells", leave_out=leave_out), notes
    return change.lead(
        "by_dimension",
        "slices",
        "drill_down",
        dimensions=reach.names,
        largest_of=reach.lumped or None,
        leave_out=leave_out,
    ), notes


def _faulty_days(change: Change) -> pd.DataFrame:
    faults = change.faults
    return faults[faults["material"] & faults["check"].isin(["repeated_rows", "null_values"])]


def _spoilt(change: Change) -> bool:
    """Whether faults leave a period with no sound day to compare."""
    days = _faulty_days(change)
    return len(days) > 0 and any(
        starts.isin(days["bucket"]).all() for starts in change.design.buckets
    )


def _faulty_rows(change: Change) -> str | None:
    faults, tests = change.faults, []
    if len(days := _faulty_days(change)):
        tests.append(change.during(list(days["bucket"])))
    if len(rows := faults[faults["check"] == "single_row"]):
        tests.append(change.larger_than(rows["found"].abs().min() / 2))
    return to_sql(exp.or_(*tests)) if tests else None
