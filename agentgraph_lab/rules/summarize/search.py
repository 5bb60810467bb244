"""Finds where rows pile up, and narrows each pile while something else goes with it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from agentgraph_lab.analysis.groups import concentration
from agentgraph_lab.chain import Assessment, Lead, Step, say
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.summarize.search import Path, TermsByColumn, path_name, space_of

LEVELS = ("concentrations", "narrowed", "narrowed_again")
_PILES = 4
_AVERAGES = 2


# A cell: the name of a step, a row and a column.
Place = list[Any]


@dataclass(frozen=True)
class Standout:
    """`cells` hold its figure and what that is set against: the rows around it, or all."""

    kind: str
    path: Path
    cells: list[Place]
    measure: str | None = None
    in_text: bool = False

    @property
    def label(self) -> str:
        return path_name(self.path).removeprefix("in ") if self.path else self.measure or ""


def first_lead(terms: TermsByColumn) -> Lead:
    title, why = say("summary.piles.title"), say("summary.piles.why")
    uses, params = "summary_concentrations", {"terms": terms}
    return Lead(LEVELS[0], "SqlQuery", title, why, uses, "summary_search", params)


def judge_texts(context: Context) -> Assessment:
    held = (
        value
        for column in space_of(context).dimensions
        for value in context.table.columns[column].values
    )
    known = {word for value in held for word in str(value).lower().split()}
    terms = {
        str(name): asdict(
            concentration.frequent_terms(zip(part["text"], part["rows"], strict=True), known)
        )
        for name, part in context.frame.groupby("column")
    }
    terms = {name: found for name, found in terms.items() if found["ids"] or found["words"]}
    listed = tuple(
        term for found in terms.values() for term in (*found["ids"][:3], *found["words"][:3])
    )
    reason = say("summary.terms" if listed else "summary.terms.none", terms=listed)
    return Assessment(reason, proximity=0.3, leads=(first_lead(terms),))


def judge(context: Context) -> Assessment:
    step, level = context.step, LEVELS.index(context.step.name)
    new = list(_piles(context, step) if level == 0 else _narrowed(step))
    names = tuple(found.label for found in new)
    reason = say("summary.found" if new else f"summary.found.none.{min(level, 1)}", segments=names)
    conclusion = _conclusion(context)
    if not new or level + 1 == len(LEVELS):
        return Assessment(reason, proximity=0.5, leads=(conclusion,))
    params = {"paths": [found.path for found in new], "terms": step.params.get("terms")}
    title = say("summary.inside.title", segments=tuple(found.path[-1][1] for found in new))
    why = say("summary.inside.why")
    lead = Lead(
        LEVELS[level + 1], "SqlQuery", title, why, "summary_inside", "summary_search", params
    )
    return Assessment(reason, proximity=0.5, leads=(lead,), fallback=(conclusion,))


def _conclusion(context: Context) -> Lead:
    found = [
        {"kind": s.kind, "label": s.label, "measure": s.measure, "cells": s.cells}
        for s in all_standouts(context)
    ]
    title, why = say("summary.standouts.title"), say("summary.standouts.why")
    uses = "summary_standouts"
    return Lead("standouts", "Aggregate", title, why, uses, uses, {"found": found})


def all_standouts(context: Context) -> list[Standout]:
    """The piles that could be narrowed furthest come first, each followed by its parts."""
    first, *later = (context.earlier(name) for name in LEVELS)
    parts = [found for step in later if step for found in _narrowed(step)]
    piles = list(_piles(context, first)) if first else []
    # Of two columns that pick out the same rows, the table's first one speaks for both.
    places = list(context.table.columns)
    in_turn = sorted(piles, key=lambda pile: places.index(pile.path[0][0]))
    piles = [p for p in piles if not _is_twin(later[0], p, in_turn[: in_turn.index(p)])]
    lines = [[pile, *(part for part in parts if part.path[0] == pile.path[0])] for pile in piles]
    lines.sort(key=lambda line: -sum(1 + _is_sharp(context, found) for found in line[1:]))
    told: list[Standout] = []
    for line in lines:
        # A pile that is part of an earlier one adds nothing.
        if not any(line[0].path[0] in found.path for found in told):
            told += line
    return [*told, *(_averages(context, first) if first else ()), *_outliers(context)]


def _is_sharp(context: Context, found: Standout) -> bool:
    step = context.earlier(found.cells[0][0])
    return step is not None and _table(step)["kind"][found.cells[0][1]] != "word"


def _is_twin(narrowed: Step | None, pile: Standout, told: list[Standout]) -> bool:
    if narrowed is None:
        return False
    frame, (name, value) = _table(narrowed), pile.path[0]
    row = frame[(frame["dimension"] == name) & (frame["value"] == value)]
    others = [path_name(found.path) for found in told if len(found.path) == 1]
    sizes = ((row[o].sum(), max(frame[o].max(), row["rows"].sum())) for o in others if o in frame)
    return any(shared >= concentration.SAME_ROWS * larger for shared, larger in sizes)


def _table(step: Step) -> pd.DataFrame:
    assert step.frame is not None
    return step.frame.reset_index(drop=True)


def _whole(frame: pd.DataFrame) -> int:
    return int(frame.index[frame["kind"] == "all"][0])


def _piles(context: Context, step: Step) -> Iterator[Standout]:
    frame, checked = _table(step), context.result("column_check")
    if context.table.panel or checked is None:
        # A table of totals has one row for each combination, whatever happened.
        return
    whole, facts = _whole(frame), checked.set_index("column")
    parts = frame[frame["kind"].isin(["column", "id"])].groupby(["dimension", "kind"])
    found = []
    for (dimension, kind), part in parts:
        name = str(dimension)
        counts = part["rows"].sort_values(ascending=False, kind="stable")
        if name not in facts.index:
            continue
        values, total = len(counts), counts.sum()
        if kind == "column":
            values, total = facts["distinct"][name], facts["rows"][name] - facts["missing"][name]
        if concentration.piles_up(list(counts), total, values, parts.ngroups):
            found.append((kind == "id", -counts.iloc[0] * (1 - 1 / values), counts.index[0]))
    for *_, row in sorted(found)[:_PILES]:
        path = [[frame["dimension"][row], frame["value"][row]]]
        cells = [[step.name, int(row), "rows"], [step.name, whole, "rows"]]
        yield Standout("concentration", path, cells, in_text=frame["kind"][row] != "column")


def _narrowed(step: Step) -> Iterator[Standout]:
    frame = _table(step)
    whole = _whole(frame)
    for path in step.params["paths"]:
        inside = frame[path_name(path)]
        spent = frame["dimension"].isin([name for name, _ in path]) | (frame["kind"] == "all")
        rows = [
            row
            for row in frame.index[~spent]
            if concentration.goes_with(
                inside[row], inside[whole], frame["rows"][row], frame["rows"][whole], len(frame)
            )
        ]
        if rows:
            # The most rows beyond those expected. A word counts only if nothing else does.
            excess = inside - frame["rows"] * inside[whole] / frame["rows"][whole]
            *_, row = min((frame["kind"][r] == "word", -excess[r], r) for r in rows)
            cells = [[step.name, int(place), path_name(path)] for place in (row, whole)]
            longer = [*path, [frame["dimension"][row], frame["value"][row]]]
            yield Standout("concentration", longer, cells, in_text=frame["kind"][row] != "column")


def _averages(context: Context, step: Step) -> Iterator[Standout]:
    frame, measures = _table(step), space_of(context).measures
    whole, found = _whole(frame), []
    for name in measures:
        parts = ("n", "mean", "square")
        moments = frame[[f"{part} {name}" for part in parts]].set_axis(parts, axis=1).astype(float)
        groups, tests = moments[frame["kind"] == "column"], len(frame) * len(measures)
        apart = concentration.apart_by(groups, moments.iloc[whole], tests)
        if apart.any():
            found.append((-apart.max(), int(apart.index[int(apart.argmax())]), name))
    for _, row, name in sorted(found)[:_AVERAGES]:
        cells = [[step.name, place, f"mean {name}"] for place in (row, whole)]
        yield Standout("average", [[frame["dimension"][row], frame["value"][row]]], cells, name)


def _outliers(context: Context) -> Iterator[Standout]:
    step = context.earlier("column_check")
    for row, facts in enumerate(_table(step).to_dict("records") if step else ()):
        if pd.isna(facts["median"]):
            continue
        for end, near, far, sign in (("max", "p5", "p95", 1), ("min", "p95", "p5", -1)):
            rows = facts["rows"] - facts["missing"]
            fence = concentration.far_fence(facts[near], facts["median"], facts[far], rows)
            if fence is not None and sign * facts[end] > sign * fence:
                cells = [["column_check", row, end], ["column_check", row, far]]
                yield Standout("outlier", [], cells, facts["column"])
