"""Words each metric's baseline and scenario, with what was assumed and what was held fixed."""

import math
from dataclasses import replace

from sqlglot import exp

from agentgraph_lab.chain import Assessment, Chart, Finding, Outcome, Sentence, Style, caveat, say
from agentgraph_lab.knowledge.reading import names
from agentgraph_lab.knowledge.scenario.links import upstream
from agentgraph_lab.knowledge.scenario.model import Scenario, names_in
from agentgraph_lab.rules.change.change import RATE_WORDS
from agentgraph_lab.rules.what_if.formulas import in_words
from agentgraph_lab.sources.render import to_sql
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.what_if import reachable, scenario_of, scope, shown

_MOST_TOLD = 4


def judge(context: Context) -> Assessment:
    step = context.step
    model = scenario_of(context, step.params.get("formulas"), step.params.get("inexact", ()))
    rows = {str(label): row for row, label in enumerate(context.frame["metric"])}
    listed = [name for name in shown(context, model) if model.quantities[name].label in rows]
    moved = [name for name in listed if model.is_affected(name)]
    findings = [_effect(context, model, name, rows[model.quantities[name].label]) for name in moved]
    told = max(_MOST_TOLD, len(model.outcomes))
    findings[:told] = [replace(found, prose=(found.summary,)) for found in findings[:told]]
    gaps = _unanswered(context, model, moved)
    findings += [
        replace(caveat("no formula", text, step.id), prose=(text,), position=place)
        for place, text in gaps
    ]
    answered = set(model.outcomes) & set(moved) or (moved and not model.outcomes)
    outcome: Outcome = "answered" if answered else "unanswerable"
    if moved:
        findings += _assumptions(context, model, moved)
    chart = _chart(context, model, moved[0], rows) if answered else None
    reason = findings[0].summary
    return Assessment(
        reason, proximity=1, sufficient=True, findings=tuple(findings), outcome=outcome, chart=chart
    )


def _style(context: Context, model: Scenario, name: str, row: int) -> Style:
    own = model.quantities[name]
    named = any(word in own.label.lower() for word in (*RATE_WORDS, "margin", "discount", "/"))
    small = context.frame[["baseline", "scenario"]].iloc[row].abs().max() <= 1
    return "percent" if named and small and not isinstance(own.tree, exp.Sum) else "number"


def _effect(context: Context, model: Scenario, name: str, row: int) -> Finding:
    step, label = context.step, model.quantities[name].label
    style = _style(context, model, name, row)
    before, after = (step.cite(row, side, style) for side in ("baseline", "scenario"))
    difference = step.cite(row, "difference", "points" if style == "percent" else "number")
    relative = step.cite(row, "relative", "percent")
    if not math.isfinite(difference.value):
        key = "undefined"
    elif math.isclose(before.value, after.value, rel_tol=1e-11):
        key = "same"
    else:
        key = "up" if difference.value > 0 else "down"
        key += ".relative" * (style == "number" and before.value > 0)
    sizes = {"difference": abs(difference), "relative": abs(relative)} if key[0] in "ud" else {}
    text = say(f"what_if.effect.{key}", metric=label, before=before, after=after, **sizes)
    conditions = scope(context, context.table) or [exp.true()]
    amounts = (before.value, after.value, difference.value)
    found = Finding("observation", "metric", {"metric": label}, label, text, (step.id,), *amounts)
    return replace(found, rows=to_sql(exp.and_(*conditions)))


def _unanswered(context: Context, model: Scenario, moved: list[str]) -> list[tuple[int, Sentence]]:
    """Each with its position in the answer."""
    changes, found = context.goal.labels["changes"], []
    for name in model.outcomes:
        label = model.quantities[name].label
        if not reachable(context, model, name):
            found.append((-1, say("what_if.unreachable", metric=label)))
        elif name not in moved:
            found.append((-1, say("what_if.no_link", metric=label, changes=changes)))
    if (
        not model.outcomes
        and not model.drops
        and len(moved) <= len(model.in_rows) + len(model.in_totals)
    ):
        found.append((1, say("what_if.no_links")))
    return found


def _assumptions(context: Context, model: Scenario, moved: list[str]) -> list[Finding]:
    step, columns = context.step.id, model.moved_columns()
    held: dict[str, None] = {}
    used: dict[str, exp.Expr] = {}
    reached: set[str] = set()
    for name in moved:
        own = model.quantities[name]
        if (name in model.domain.metrics and name not in model.inputs) or not own.table:
            used[own.label] = own.tree
        if not own.table:
            still = (part for part in names_in(own.tree) if not model.is_affected(part))
            held |= dict.fromkeys(model.quantities[part].label for part in still)
        elif own.table == model.table.name and (columns or name not in model.in_totals):
            sources = upstream(names_in(own.tree), model.formulas)
            if sources & columns.keys() or model.in_totals:
                times = {name for axis in model.table.times for name in axis.columns}
                fixed = sources - columns.keys() - _changed_whole(model) - times
                held |= dict.fromkeys(sorted(fixed))
            reached |= sources if name in model.outcomes else set()
    texts = [say("what_if.held", held=tuple(held)) if held else say("what_if.held.rest")]
    if model.drops:
        texts = [*texts[: bool(held)], say("what_if.held.drop")]
    found = [replace(caveat("held fixed", texts[0], step), prose=tuple(texts), position=5)]
    if reached & columns.keys():
        for name in model.in_rows:
            if name not in reached:
                asked = tuple(model.quantities[outcome].label for outcome in model.outcomes)
                found.append(
                    caveat("no formula", say("what_if.idle", column=name, metrics=asked), step)
                )
    for name in moved:
        own = model.quantities[name]
        if own.table and own.tree.find(exp.Distinct) and names.is_level(own.label):
            found.append(caveat("level, not sum", say("what_if.level", metric=own.label), step))
    if used:
        formulas = "; ".join(f"{label} = {in_words(tree)}" for label, tree in used.items())
        found.append(caveat("formulas used", say("what_if.formulas", formulas=formulas), step))
    wholes = [(n, whole) for n, changes in model.in_rows.items() for _, whole in changes if whole]
    wholes += [
        (top, model.quantities[ratio].tree.expression) for top, ratio in model.through.items()
    ]
    for top, whole in wholes:
        found.append(
            caveat("ratio", say("what_if.numerator", top=top, whole=in_words(whole)), step)
        )
    return found


def _changed_whole(model: Scenario) -> set[str]:
    """The columns inside a total that is changed as a whole, which may or may not have moved."""
    totals = (model.quantities[name] for name in model.in_totals)
    return {name for total in totals if total.table for name in names_in(total.tree)}


def _chart(context: Context, model: Scenario, name: str, rows: dict[str, int]) -> Chart:
    label = model.quantities[name].label
    values = (
        context.step.cite(rows[label], c).value for c in ("baseline", "difference", "scenario")
    )
    labels = (
        say("what_if.chart.baseline"),
        context.goal.labels["changes"],
        say("what_if.chart.scenario"),
    )
    style = _style(context, model, name, rows[label])
    return Chart(
        "waterfall", say("what_if.chart", metric=label), labels, tuple(values), style, prominence=3
    )
