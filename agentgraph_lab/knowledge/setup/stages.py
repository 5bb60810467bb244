"""The stages after the first. Each writes files of the workspace, and says what came of it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.domain import Domain, Metric, TableMeaning
from agentgraph_lab.knowledge.joins import find_joins, match_of
from agentgraph_lab.knowledge.knowledge_graph import knowledge_graph
from agentgraph_lab.knowledge.profiling.profile import profile
from agentgraph_lab.knowledge.retrieval import build_index
from agentgraph_lab.knowledge.schema import Column, Table
from agentgraph_lab.knowledge.setup.ledger import Offers, offering
from agentgraph_lab.knowledge.setup.progress import Progress
from agentgraph_lab.knowledge.setup.proposer import Proposer
from agentgraph_lab.knowledge.setup.survey import Survey
from agentgraph_lab.knowledge.workspace import Workspace
from agentgraph_lab.knowledge.workspace.access import domain_of, opened_data
from agentgraph_lab.knowledge.workspace.checks import metric_mistakes
from agentgraph_lab.knowledge.workspace.data_checks import failure, trial, try_examples
from agentgraph_lab.knowledge.workspace.files import (
    AUTO_EXAMPLES,
    CAUSAL,
    SCHEMA,
    WORKSPACE_FORMAT,
    Contents,
)
from agentgraph_lab.knowledge.workspace.writing import json_text, write_text
from agentgraph_lab.sources.guard import check_read, tables_named

PROFILE = "profile.json"
_COMMON_VALUES = 5


@dataclass
class Job:
    """`notes` gathers what a person should know beyond a stage's one line.

    A stage that is not `complete` is tried again the next time.
    """

    workspace: Workspace
    proposer: Proposer
    progress: Progress
    download: bool
    notes: list[str] = field(default_factory=list)
    complete: bool = True

    @contextmanager
    def survey(self) -> Iterator[Survey]:
        with opened_data(self.workspace.folder) as opened:
            yield Survey(*opened)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def introspect(job: Job) -> str:
    with job.survey() as survey:
        source = survey.source.plain
        found = find_joins(source, profile(source), Domain())
        with offering(job.workspace, SCHEMA) as offers:
            for table in survey.schema.values():
                if table.key:
                    offers.entry(("tables", table.name, "key"), table.key)
            offers.items("joins", found, ("table", "columns"))
    with job.survey() as survey:
        tables = {name: _profile(table, survey) for name, table in survey.schema.items()}
    write_text(
        job.workspace.folder / PROFILE, json_text({"version": WORKSPACE_FORMAT, "tables": tables})
    )
    joins = survey.domain.joins
    inferred = sum(join.origin == "inferred" for join in joins)
    columns = sum(len(table["columns"]) for table in tables.values())
    keys = sum(bool(table.key) for table in survey.schema.values())
    summary = ", ".join(map(counted, (columns, keys, len(joins)), ("column", "key", "join")))
    return f"{summary} ({inferred} inferred)" if inferred else summary


def _profile(table: Table, survey: Survey) -> dict[str, Any]:
    joins = [
        {
            "columns": join.columns,
            "to": join.to,
            "cardinality": join.cardinality,
            "match_rate": round(match_of(survey.source.plain, join).rate, 4),
        }
        for join in table.joins
    ]
    columns = {name: _facts(column, table) for name, column in table.own_columns.items()}
    return {"rows": table.rows, "key": table.key, "joins": joins, "columns": columns}


def _facts(column: Column, table: Table) -> dict[str, Any]:
    """The file goes into git, so it holds only values that many rows share."""
    facts: dict[str, Any] = {"type": column.type, "role": column.role, "distinct": column.distinct}
    facts["null_share"] = round(column.nulls / max(table.rows, 1), 4)
    recur = 0 < 5 * column.distinct <= table.rows - column.nulls
    if column.role == "dimension" and recur and not column.meaning.private:
        facts["common_values"] = [str(value) for value in column.values[:_COMMON_VALUES]]
    return facts


def enrich(job: Job) -> str:
    """Tables that were finished are written even if a later one is interrupted."""
    proposals: dict[str, tuple[TableMeaning, dict[str, Metric]]] = {}
    with job.survey() as survey:
        try:
            for name, table in survey.schema.items():
                if f"enrich {name}" not in job.progress.done:
                    metrics = job.proposer.metrics(table, survey)
                    proposals[name] = job.proposer.meaning(table, survey), metrics
        finally:
            with offering(job.workspace, SCHEMA) as offers:
                for name, (meaning, _) in proposals.items():
                    _offer_meaning(offers, survey.schema[name], meaning)
                described = offers.added
                metrics = {n: m for _, found in proposals.values() for n, m in found.items()}
                for name, metric in _sound(metrics, survey, job.notes).items():
                    offers.entry(("metrics", name), metric)
            job.progress.record(*(f"enrich {name}" for name in proposals))
    new_metrics = counted(offers.added - described, "new metric")
    return f"{described:,} new descriptions and synonyms, {new_metrics}"


def _offer_meaning(offers: Offers, table: Table, meaning: TableMeaning) -> None:
    columns = [(("columns", n), m) for n, m in meaning.columns.items() if n in table.own_columns]
    for keys, said in [((), meaning), *columns]:
        for name in ("description", "synonyms"):
            if value := getattr(said, name):
                offers.entry(("tables", table.name, *keys, name), value)


def _sound(proposed: dict[str, Metric], survey: Survey, notes: list[str]) -> dict[str, Metric]:
    """Those that run, and that the workspace does not have under another name."""
    sound, known = {}, dict(survey.domain.metrics)
    for name, metric in proposed.items():
        if problem := _problem(metric, known, survey):
            notes.append(f"The proposed metric {name} is left out: {problem}")
        elif name in known or _computation(metric) not in map(_computation, known.values()):
            sound[name] = metric
    return sound


def _computation(metric: Metric) -> tuple[str | None, str]:
    return metric.table, re.sub(r'[\s"]', "", metric.sql or metric.formula or "").lower()


def _problem(metric: Metric, known: dict[str, Metric], survey: Survey) -> str | None:
    for _, problem in metric_mistakes((), metric, list(known)):
        return problem
    if metric.sql is None:
        return None
    if metric.table not in survey.schema:
        return f"There is no table {metric.table}."
    if metric.time and not any(metric.time in a.columns for a in survey.schema[metric.table].times):
        return f"There is no time column {metric.time}."
    try:
        return failure(survey.source, trial(survey.schema, metric.table, metric.sql, True))
    except InputError as error:
        return str(error)


def graph(job: Job) -> str:
    with job.survey() as survey:
        metrics = survey.domain.metrics
        proposed = [
            replace(edge, confirmed=False)
            for edge in job.proposer.edges(survey)
            if edge.cause != edge.effect and edge.lag_days >= 0
            if edge.cause in metrics and edge.effect in metrics
        ]
    with offering(job.workspace, CAUSAL) as offers:
        offers.items("edges", proposed, ("cause", "effect"))
    domain = domain_of(job.workspace.folder)
    whole = knowledge_graph(survey.schema, domain)
    waiting = counted(sum(not edge.confirmed for edge in domain.edges), "causal edge")
    size = f"{counted(len(whole.nodes), 'node')}, {counted(len(whole.edges), 'edge')}"
    return f"{size}; {waiting} to review"


def examples(job: Job) -> str:
    with job.survey() as survey:
        verified = []
        for example in job.proposer.examples(survey):
            if problem := _unverified(example.query, survey):
                job.notes.append(f'The example "{example.question}" is left out: {problem}')
            else:
                verified.append(example)
        with offering(job.workspace, AUTO_EXAMPLES) as offers:
            offers.withdraw("examples", ("question",))
            offers.items("examples", verified, ("question",))
        try:
            try_examples(Contents(job.workspace.folder), survey.source)
        except InputError as error:
            job.notes.extend(str(error).splitlines())
    try:
        index = build_index(job.workspace, job.download, survey.schema)
    # The index is a cache. Whatever goes wrong with it, questions are still matched by their words.
    except Exception as error:
        index = f"lexical matching alone: the index could not be built ({type(error).__name__})"
    job.complete = not (job.download and index.startswith("lexical"))
    return f"{counted(len(verified), 'example')} verified; {index}"


def _unverified(query: str, survey: Survey) -> str | None:
    if problem := failure(survey.source, query):
        return problem
    tables = {name.lower() for name in survey.schema}
    named = tables_named(check_read(query, survey.source.dialect, frozenset(tables)))
    return None if named & tables else "It reads no table."
