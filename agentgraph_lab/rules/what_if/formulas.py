"""Finds the formulas between a table's columns that carry a change, and keeps those that hold."""

from collections.abc import Sequence

from sqlglot import exp

from agentgraph_lab.analysis.identities import find_identities
from agentgraph_lab.chain import Assessment, Finding, Lead, Sentence, caveat, say
from agentgraph_lab.knowledge.reading import labels, trees
from agentgraph_lab.knowledge.scenario import links
from agentgraph_lab.knowledge.scenario.model import names_in
from agentgraph_lab.knowledge.sql import parse
from agentgraph_lab.sources.render import to_sql
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.what_if import scenario_of, shown

# A larger gap than this between a column and its formula is rounding, which must be kept.
_EXACT = 1e-9


def in_words(formula: exp.Expr) -> str:
    return (
        labels.in_words(trees.trusted(to_sql(formula))).replace(" - ", " − ").replace(" * ", " × ")
    )


def judge_sample(context: Context) -> Assessment:
    if context.frame.empty:
        return _end(context, say("what_if.no_rows"))
    changed = set(scenario_of(context).in_rows)
    found = find_identities(context.frame) if changed else []
    made = {identity.column for identity in found if links.is_product(identity.form)}
    candidates = {}
    for identity in found:
        link = links.directed(identity.column, identity.form, identity.inputs, made)
        if not links.runs_backwards(link):
            candidates[link[0], to_sql(link[1])] = identity.slack
    reached = set(changed)
    for _ in candidates:
        reached |= {name for name, text in candidates if reached & set(names_in(parse(text)))}
    useful = [
        [n, text, slack]
        for (n, text), slack in candidates.items()
        if reached & set(names_in(parse(text)))
    ]
    if not useful:
        return _on_to_scenario(
            context,
            say("what_if.sample.none" if changed else "what_if.sample.unneeded"),
            {},
            [],
            [],
        )
    title, why = say("what_if.identities.title"), say("what_if.identities.why")
    name = "what_if_identities"
    lead = Lead("identities", "SqlQuery", title, why, name, name, {"candidates": useful})
    reason = say("what_if.sample.found", count=len(useful))
    return Assessment(reason, proximity=0.2, leads=(lead,), fallback=(_scenario({}, []),))


def judge_identities(context: Context) -> Assessment:
    frame, step = context.frame, context.step
    holds = (frame["matching"] == frame["tested"]) & (frame["tested"] > 0)
    every = [
        (str(name), parse(text))
        for name, text in zip(frame["column"], frame["formula"], strict=True)
    ]
    sound = [link for link, held in zip(every, holds, strict=True) if held]
    chosen = links.carrying(sound, scenario_of(context).in_rows)
    notes, inexact, doubted = [], [], set(chosen)
    for row, (name, tree) in enumerate(every):
        words = {"column": name, "formula": in_words(tree)}
        counts = {key: step.cite(row, key) for key in ("tested", "matching", "row_count")}
        untested = counts["row_count"] - counts["tested"]
        if chosen.get(name) is tree:
            text = say("what_if.identity", **words, tested=counts["tested"])
            notes.append(caveat("formula found in the data", text, step.id))
            if untested.value:
                text = say("what_if.identity.gaps", column=name, untested=untested)
                notes.append(caveat("missing values", text, step.id))
            if untested.value or frame["gap"].iloc[row] > _EXACT:
                inexact.append(name)
        elif not holds.iloc[row] and name not in doubted:
            doubted.add(name)
            text = say("what_if.identity.fails", **words, **counts)
            notes.append(caveat("formula not used", text, step.id))
    formulas = {name: to_sql(tree) for name, tree in chosen.items()}
    reason = say("what_if.identities.reason", count=len(formulas))
    return _on_to_scenario(context, reason, formulas, inexact, notes)


def _on_to_scenario(
    context: Context,
    reason: Sentence,
    formulas: dict[str, str],
    inexact: list[str],
    notes: Sequence[Finding],
) -> Assessment:
    if not shown(context, scenario_of(context, formulas, inexact)):
        return _end(context, say("what_if.nothing_to_measure"))
    return Assessment(
        reason, proximity=0.4, findings=tuple(notes), leads=(_scenario(formulas, inexact),)
    )


def _scenario(formulas: dict[str, str], inexact: list[str]) -> Lead:
    title, why, name = (
        say("what_if.scenario.title"),
        say("what_if.scenario.why"),
        "what_if_scenario",
    )
    return Lead(
        "scenario", "SqlQuery", title, why, name, name, {"formulas": formulas, "inexact": inexact}
    )


def _end(context: Context, text: Sentence) -> Assessment:
    note = Finding("caveat", "fact", {}, "no scenario", text, (context.step.id,), prose=(text,))
    return Assessment(text, proximity=0.1, findings=(note,), outcome="unanswerable")
