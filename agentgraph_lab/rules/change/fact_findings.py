"""Faults, single rows, particular days and the calendar, in words."""

from dataclasses import replace
from typing import Any

from agentgraph_lab.chain import Finding, Sentence, Style, say
from agentgraph_lab.rules.change.parts import Part

FAULTS = {
    "missing_rows": "missing data",
    "repeated_rows": "duplicated rows",
    "null_values": "missing values",
}


def of_fault(part: Part) -> Finding:
    change, nulls = part.change, part.kind == "null_values"
    style: Style = "percent" if nulls else "number"
    column = str(part.row["column"]) if nulls else ""
    found = say(
        f"change.fault.{part.kind}",
        when=change.when(part.times),
        column=column,
        found=part.cite("found", style),
        usual=part.cite("usual", style),
    )
    key = (
        "cause"
        if part.is_cause
        else "minor"
        if part.number("contribution") or not nulls
        else "aside"
    )
    subject = {
        "fault": FAULTS[part.kind],
        **_dates(part),
        **({"column": column} if nulls else {}),
    }
    return _fact(
        part,
        "cause" if part.is_cause else "caveat",
        subject,
        f"{FAULTS[part.kind]}{f' in {column}' if nulls else ''}, {_short_dates(part)}",
        part.told(f"change.fault.{key}", found=found),
        1.5,
        steps=part.steps("quality", "checks"),
        rows=change.rows(change.during(part.times)),
    )


def of_row(part: Part) -> Finding:
    change, count = part.change, len(part.times)
    largest, columns = change.context.result("largest_rows"), change.context.table.columns
    named: dict[str, Any] = {}
    if largest is not None and count == 1:
        ids = [name for name in largest if name in columns and columns[name].role == "id"]
        others = [name for name in largest if name in columns and columns[name].role == "dimension"]
        named = {str(name): largest[name].iloc[0] for name in ids[:1] or others[:3]}
    which = ", ".join(f"{name} = {value}" for name, value in named.items())
    summary = part.told(
        "change.row" if count == 1 else "change.rows",
        count=count,
        which=f" ({which})" if which else "",
        when=change.when(part.times),
        amount=part.cite("found"),
        usual=part.cite("usual"),
    )
    label = f"one row{f' ({which})' if which else ''}" if count == 1 else f"{count} rows"
    where = change.rows(change.during(part.times), change.larger_than(part.number("usual")))
    subject = {"row": named or count, **_dates(part)}
    return _fact(
        part, "cause", subject, label, summary, 2, steps=part.steps("largest_rows"), rows=where
    )


def of_days(part: Part, earlier: list[Part]) -> Finding:
    change, count = part.change, len(part.times)
    actual, usual = ("current", "baseline")[:: 1 if part.row["period"] == "current" else -1]
    form = (
        "total"
        if change.design.total
        else "above"
        if change.measure.shape == "quantile"
        else "level"
    )
    figures = say(
        f"change.days.{form}",
        actual=part.cite(actual, part.style),
        usual=part.cite(usual, part.style),
        other=change.names[usual],
    )
    searched = change.context.earlier("cells") and change.comparison.dimensions
    alone = searched and not any(part.kind in ("segment", "mix") for part in earlier)
    summary = part.told(
        "change.days.one" if count == 1 else "change.days",
        count=say(f"count.{count}") if count <= 9 else str(count),
        unit=change.unit(),
        units=change.unit(True),
        when=change.when(part.times),
        figures=figures,
    )
    where = change.rows(change.during(part.times), *part.outside(earlier))
    finding = _fact(
        part,
        "cause",
        _dates(part),
        _short_dates(part),
        summary,
        5,
        steps=part.steps("over_time"),
        rows=where,
    )
    extra = (say("change.days.no_segment"),) if alone else ()
    return replace(finding, prose=(summary, *extra))


def of_calendar(part: Part, parts: list[Part]) -> Finding | None:
    change = part.change
    same = part.row["shape"] == "weekdays"
    found = say(
        f"change.calendar.{part.row['shape']}",
        period=change.names["current"],
        baseline=change.names["baseline"],
        before=part.cite("baseline"),
        after=part.cite("current"),
        units=change.unit(True),
    )
    before, after = (f"{part.number(side):.0f}" for side in change.names)
    lengths = f"{after} {change.comparison.unit}s against {before}"
    subject = {"calendar": "weekdays" if same else lengths}
    if part.is_cause:
        summary = part.told("change.calendar", found=found)
        return _fact(
            part,
            "cause",
            subject,
            f"calendar: {subject['calendar']}",
            summary,
            5.5 if len(parts) > 1 else 2.5,
            rows=change.rows(),
        )
    effect = part.cite("volume")
    if abs(effect.value) < max(0.1 * abs(change.size), 0.01 * abs(change.levels[0])):
        return None
    summary = say(
        f"change.calendar.note.{'up' if effect.value > 0 else 'down'}",
        found=found,
        amount=abs(effect),
    )
    return _fact(part, "caveat", subject, "calendar", summary, 0)


def of_left_out(part: Part) -> Finding:
    summary = part.told("change.left_out")
    return _fact(part, "observation", {"change": "left out"}, "left out by an edit", summary, 2)


def _fact(
    part: Part,
    role: Any,
    subject: dict[str, Any],
    label: str,
    summary: Sentence,
    position: float,
    **more: Any,
) -> Finding:
    prose = () if role == "caveat" else (summary,)
    steps = tuple(dict.fromkeys([*more.pop("steps", ()), part.step.id]))
    amounts = (None, None, None) if role == "caveat" else part.amounts()
    return Finding(
        role,
        "fact",
        subject,
        label,
        summary,
        steps,
        *amounts,
        prose=prose,
        position=position,
        **more,
    )


def _dates(part: Part) -> dict[str, list[str]]:
    whole_days = all(at == at.normalize() for at in part.times)
    unit = part.change.comparison.unit
    return {
        f"{unit}s": [at.date().isoformat() if whole_days else at.isoformat() for at in part.times]
    }


def _short_dates(part: Part) -> str:
    unit = part.change.comparison.unit
    form = {"hour": "%H:%M", "minute": "%H:%M", "month": "%b %Y", "year": "%Y"}.get(unit, "%d %b")
    runs = [
        [at.strftime(form).lstrip("0") if form[1] == "d" else at.strftime(form) for at in run]
        for run in part.change.runs(part.times)
    ]
    words = ["–".join(dict.fromkeys(run)) for run in runs]
    return ", ".join(words) if len(words) <= 3 else f"{len(part.times)} {unit}s"
