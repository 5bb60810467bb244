"""A step that reads the source, or earlier results, with SQL."""

from collections.abc import Callable, Mapping
from contextlib import closing

from sqlglot import exp

from agentgraph_lab.chain import Step
from agentgraph_lab.errors import QueryError
from agentgraph_lab.knowledge.joins.spelling import require_summable
from agentgraph_lab.knowledge.queries.query_edits import tables_read
from agentgraph_lab.knowledge.sql import parse
from agentgraph_lab.registry import gathered
from agentgraph_lab.sources import frames_source
from agentgraph_lab.sources.base import Result, Source
from agentgraph_lab.steps.base import Resources, StepType, keywords, taken_by
from agentgraph_lab.steps.context import Context


def templates() -> dict[str, Callable[..., exp.Query]]:
    return gathered("agentgraph_lab.steps", "TEMPLATES")


class SqlQuery(StepType):
    """`uses` names a template. Without one, `params["query"]` is the SQL itself."""

    def parameters(self, uses: str | None) -> list[str]:
        return ["where", *keywords(templates()[uses])] if uses else []

    def write(self, context: Context, source: Source) -> str:
        step = context.step
        if step.lead.uses is None:
            return str(step.params["query"])
        if context.table.name == context.goal.table and context.table.joins:
            for key in ("metric", "expected"):
                if isinstance(metric := context.goal.params.get(key), str):
                    require_summable(parse(metric), context.table)
        template = templates()[step.lead.uses]
        return source.render(template(context, **taken_by(template, step.params)))

    def reads(self, context: Context) -> list[str]:
        if context.step.lead.uses and not context.step.edited:
            return []
        own = {name.lower() for name in context.schema}
        return [name for name in tables_read(context.step.query or "") if name not in own]

    def run(self, context: Context, resources: Resources) -> Result:
        query = context.step.query or ""
        evidence, limits = resources.evidence, resources.limits
        frames = {name: evidence[name] for name in self.reads(context) if name in evidence}

        def read(source: Source) -> Result:
            return source.run(
                query,
                max_rows=limits.max_rows,
                seconds=limits.query_seconds,
                cancel=resources.cancel,
                frames=frames if source is resources.source else None,
            )

        # A model writes all SQL in the source's dialect.
        is_for_source = context.step.lead.by_model and resources.source.has_tables
        if frames and len(frames) == len(tables_read(query)) and not is_for_source:
            with closing(frames_source(frames)) as scratch:
                return read(scratch)
        if context.step.lead.by_model and not resources.source.has_tables:
            raise QueryError("Here SQL can read only earlier results. The graph takes Cypher.")
        return read(resources.source)

    def code(self, context: Context, variable: str, relations: Mapping[str, str]) -> str:
        return query_code(context.step, variable, relations)


def query_code(step: Step, variable: str, relations: Mapping[str, str]) -> str:
    query = step.query or ""
    plain = {table.lower(): code for table, code in relations.items()}
    read = tables_read(query)
    # Plain DuckDB has no guard, so it is given only a query that has passed ours.
    if step.frame is None or not read or not set(read) <= set(plain):
        return f"{step.name} = {variable}.sql({quoted(query)})"
    lines = ["import duckdb", "", "with duckdb.connect() as db:"]
    lines += [f"    db.register({table!r}, {plain[table]})" for table in read]
    return "\n".join([*lines, f"    {step.name} = db.sql({quoted(query)}).df()"])


def quoted(text: str) -> str:
    """A Python literal that keeps a query's lines readable."""
    if "\n" not in text or "\r" in text or "\0" in text:
        return repr(text)
    return '"""\n' + text.replace("\\", "\\\\").replace('"""', '\\"\\"\\"') + '\n"""'
