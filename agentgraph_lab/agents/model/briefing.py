"""The parts that prompts share: the data, what is known of it, and how a step is written."""

import inspect
from collections.abc import Collection

from agentgraph_lab.agents.model import algorithms
from agentgraph_lab.agents.model.privacy import privacy
from agentgraph_lab.agents.retriever import retrieved
from agentgraph_lab.agents.run import Run
from agentgraph_lab.knowledge.briefing.schema_text import SchemaText
from agentgraph_lab.knowledge.retrieval import Hit
from agentgraph_lab.llm.tokens import count_tokens, first_that_fit
from agentgraph_lab.steps.general import STATISTICS
from agentgraph_lab.steps.tool import tools

# Of the model's window, what the reply may need; and the most that is worth sending of the data.
FOR_THE_REPLY = 0.25
LARGEST_BRIEFING = 12_000
FOR_KNOWLEDGE = 0.3


def room(run: Run, *texts: str) -> int:
    """The tokens that are left in a prompt that holds these texts."""
    window = int(run.model_settings.context * (1 - FOR_THE_REPLY))
    return window - sum(map(count_tokens, texts))


def data_sections(run: Run, budget: int, first: Collection[str] = ()) -> dict[str, str]:
    budget = min(budget, LARGEST_BRIEFING)
    known = _knowledge(run, int(budget * FOR_KNOWLEDGE))
    links = first_that_fit(run.query_language.relationships(), budget // 4)
    known = {"Relationships": "\n".join(links), **known}
    tables = chosen_tables(run, budget - count_tokens("".join(known.values())), first)
    return {"Tables": "\n\n".join(tables.values()), **known, "Now": _now(run, tables)}


def chosen_tables(run: Run, budget: int, first: Collection[str] = ()) -> dict[str, str]:
    return SchemaText(
        " ".join(run.questions),
        run.schema,
        run.domain,
        run.look_up,
        run.source.dialect,
        privacy(run),
        run.uses("knowledge"),
    ).tables(budget, first)


def _knowledge(run: Run, budget: int) -> dict[str, str]:
    found, domain = retrieved(run), run.domain

    def told(hits: Collection[Hit], layout: str) -> list[str]:
        return [layout.format(hit.name, hit.text) for hit in hits if not hit.private]

    near = {hit.name: hit.score for hit in found.nodes}
    defined = [
        (name, m.synonyms, f"{m.formula or f'{m.sql} over {m.table}'}. {m.description}")
        for name, m in domain.metrics.items()
    ] + [
        (name, t.synonyms, f"rows of {t.table} where {t.where}. {t.description}")
        for name, t in domain.terms.items()
    ]
    edges = [edge for edge in domain.edges if edge.confirmed and edge.effect in near]
    parts = {
        "Business rules": [
            f"- {rule.text}" + (f" In {rule.table}, always: {rule.where}" if rule.where else "")
            for rule in domain.rules
        ],
        "Metrics and terms (in DuckDB's SQL)": [
            f"- {' / '.join((name, *synonyms))}: {text}".strip()
            for name, synonyms, text in sorted(defined, key=lambda item: -near.get(item[0], 0))
        ],
        "Known causes": [f"- {edge.cause} affects {edge.effect} ({edge.sign})" for edge in edges],
        "Documents": told(found.passages, "From {}: {}"),
    }
    parts = parts if run.uses("knowledge") else {}
    if run.uses("examples"):
        parts["Examples"] = told(found.examples, run.query_language.example)
    sections = {}
    parts = {title: lines for title, lines in parts.items() if lines}
    for place, (title, lines) in enumerate(parts.items()):
        share = budget if place == len(parts) - 1 else budget // 2
        shared = filter(None, map(privacy(run).written, lines))
        sections[title] = "\n".join(first_that_fit(list(shared), share))
        budget -= count_tokens(sections[title])
    return sections


def _now(run: Run, tables: Collection[str]) -> str:
    if given := run.params.get("now"):
        return f"It is {given}."
    if not any(run.schema[name].times for name in tables):
        return ""
    return (
        "Now is the latest date in the time column of the table that the question is about. "
        "Take it with MAX in a subquery, unless that date is listed above."
    )


def step_rules(run: Run, only_queries: bool = False) -> str:
    is_chained = run.uses("chain") and not only_queries
    return run.query_language.instructions(_other_kinds(run) if is_chained else [])


def _other_kinds(run: Run) -> list[str]:
    """The steps that are no query."""
    kinds = algorithms.algorithm_rules(run)
    described = "".join(
        f"\n  {name}({', '.join(list(inspect.signature(function).parameters)[2:])}): "
        f"{function.__doc__}"
        for name, function in STATISTICS.items()
    )
    kinds.append(
        '- "statistic", with "inputs" (one earlier step) and "params" (each a column of its '
        f"result). One of:{described}"
    )
    if offered := "".join(f"\n  {t.signature}: {t.description}" for t in tools().values()):
        kinds.append(
            '- "tool", with its arguments in "params". An argument {"step": name, "column": '
            f"name}} calls it for each value of an earlier result. One of:{offered}"
        )
    if run.review != "none":
        kinds.append(
            '- "python", with "inputs": only for what SQL, the statistics and bar or line '
            "charts cannot do, since a person must approve it. pd, np, plt and each input (a "
            "DataFrame under its name) are there. It sets `result` to a DataFrame, or draws "
            "one figure."
        )
    return kinds
