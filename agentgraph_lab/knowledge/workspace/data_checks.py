"""Mistakes that show against the data: tables and columns that it lacks, and SQL that fails."""

import re
from collections.abc import Iterator

from msgspec.structs import replace
from sqlglot import exp

from agentgraph_lab.errors import InputError, QueryError
from agentgraph_lab.knowledge import sql
from agentgraph_lab.knowledge.domain import Domain, GraphMapping, NodeMapping, TableMeaning
from agentgraph_lab.knowledge.joins.spelling import flattened
from agentgraph_lab.knowledge.reading import trees
from agentgraph_lab.knowledge.schema import Schema, Table
from agentgraph_lab.knowledge.understanding import understand
from agentgraph_lab.knowledge.workspace.checks import Mistakes, expressions, refuse, unknown
from agentgraph_lab.knowledge.workspace.document import Place
from agentgraph_lab.knowledge.workspace.files import SCHEMA, Contents, SchemaFile
from agentgraph_lab.knowledge.workspace.graph_checks import graph_mistakes
from agentgraph_lab.sources.base import Source
from agentgraph_lab.sources.render import to_sql


def fitted(
    contents: Contents, domain: Domain, source: Source, part: SchemaFile | None = None
) -> tuple[Source, Schema]:
    """`understand`, once every name in the schema file, or in a part of it, is in the data."""
    file, said = contents.files[SCHEMA], part or contents.schema
    refuse([file.mistake(*found) for found in graph_mistakes(said.graph, source)])
    if not source.has_tables:
        # The file may well describe the tables that the graph was loaded from.
        return understand(source, domain)
    refuse([file.mistake(*found) for found in _own_names(said, source)])
    try:
        joined, schema = understand(source, domain)
    except InputError:
        refuse([file.mistake(*found) for found in _each_alone(domain, source)])
        raise
    refuse([file.mistake(*found) for found in _joined_names(said, schema)])
    return joined, schema


def require_fit(contents: Contents, domain: Domain, source: Source) -> None:
    """Other data may lack whole tables and described columns, but nothing that SQL names."""
    file, tables = contents.schema, source.tables
    part = replace(
        file,
        tables={n: TableMeaning(time=t.time) for n, t in file.tables.items() if n in tables},
        metrics={n: metric for n, metric in file.metrics.items() if metric.table in tables},
        terms={name: term for name, term in file.terms.items() if term.table in tables},
        rules=tuple(r if r.table in tables else replace(r, where=None) for r in file.rules),
        graph=GraphMapping(
            tuple(n if n.table in tables else NodeMapping(n.label) for n in file.graph.nodes),
            file.graph.edges if all(e.table in tables for e in file.graph.edges) else (),
        )
        if source.has_tables
        else GraphMapping(),
    )
    fitted(contents, domain, source, part)


def try_expressions(
    contents: Contents, source: Source, schema: Schema, but: SchemaFile | None = None
) -> None:
    """Only the engine knows its functions and types. What is also in `but` is not run again."""
    if not source.has_tables:
        return
    tried = set(expressions(but or SchemaFile()))
    mistakes = [
        contents.files[SCHEMA].mistake(place, f"{problem} Correct the SQL.")
        for place, table, text in expressions(contents.schema)
        if (place, table, text) not in tried
        if (problem := failure(source, trial(schema, table, text, place[0] == "metrics")))
    ]
    refuse(mistakes)


def idle_conditions(file: SchemaFile, source: Source, schema: Schema) -> Mistakes:
    """Rules and terms that no row meets, as when a value is misspelt."""
    for place, table, text in expressions(file):
        if place[0] != "metrics" and schema[table].rows:
            count = source.run(source.render(trial(schema, table, text, False))).frame.iloc[0, 0]
            if not count:
                harm = ", so none would ever count" if place[0] == "rules" else ""
                remedy = "Check the spelling and case of its values, or remove it."
                yield place, f"No row of {table} meets {text}{harm}. {remedy}"


def trial(schema: Schema, table: str, text: str, is_metric: bool) -> exp.Select:
    tree = _tree(text, schema[table])
    query = sql.select(table, {"value": tree if is_metric else trees.count()})
    return query if is_metric else query.where(tree)


def _tree(text: str, table: Table) -> exp.Expr:
    return trees.parse(to_sql(flattened(sql.parse(text), table)), table, "This")


def try_examples(contents: Contents, source: Source) -> None:
    refuse(
        [
            contents.files[name].mistake(
                ("examples", number, "query"),
                f"{problem}{_quoting(example.query, problem)} "
                "Correct the query, or remove the example.",
            )
            for name, examples in contents.examples.items()
            for number, example in enumerate(examples)
            if (problem := failure(source, example.query))
        ]
    )


def failure(source: Source, query: str | exp.Expr) -> str | None:
    try:
        source.run(query if isinstance(query, str) else source.render(query), max_rows=1)
    except QueryError as error:
        return " ".join(str(error).split()).rstrip(".") + "."
    return None


def _quoting(text: str, problem: str) -> str:
    """The remedy, if what was missed as a column stands in double quotes where a value would."""
    for before, word in re.findall(r'(?i)([=<>(,]|\b(?:LIKE|THEN|ELSE|WHEN))\s*"([^"]+)"', text):
        is_value = before not in "(," or re.search(r"(?i)\b(IN|COALESCE)\s*\(", text)
        if is_value and (f"'{word}'" in problem or f'"{word}"' in problem):
            return f" In SQL, double quotes name a column. For text, write '{word}'."
    return ""


def _each_alone(domain: Domain, source: Source) -> Mistakes:
    """Finds which metric cannot be understood, such as one that a join would multiply."""
    understand(source, replace(domain, metrics={}))
    for name, metric in domain.metrics.items():
        try:
            understand(source, replace(domain, metrics={name: metric} if metric.sql else {}))
        except InputError as error:
            yield ("metrics", name, "sql"), str(error)


def _own_names(schema: SchemaFile, source: Source) -> Mistakes:
    tables = {name: list(table.columns) for name, table in source.tables.items()}
    for place, table, columns in _references(schema):
        yield from unknown(place, "table", table, list(tables))
        for at, column in columns if table in tables else ():
            yield from unknown(at, "column", column, tables[table], table)


def _references(schema: SchemaFile) -> Iterator[tuple[Place, str, list[tuple[Place, str]]]]:
    """Each mention of a table, with the columns that must be its own."""
    at: Place
    for name, table in schema.tables.items():
        at = ("tables", name)
        columns: list[tuple[Place, str]] = [((*at, "columns", c), c) for c in table.columns]
        yield at, name, columns + [((*at, "key"), column) for column in table.key]
    for number, join in enumerate(schema.joins):
        at = ("joins", number)
        yield (*at, "table"), join.table, [((*at, "columns"), c) for c in join.columns]
        yield (*at, "to"), join.to, [((*at, "to_columns"), c) for c in join.to_columns]
    for place, home, _ in expressions(schema):
        yield (*place[:2], "table"), home, []


def _joined_names(file: SchemaFile, schema: Schema) -> Mistakes:
    """These may also be columns of joined tables."""
    for place, table, text in expressions(file):
        try:
            _tree(text, schema[table])
        except InputError as error:
            yield place, f"{error}{_quoting(text, str(error))}"
    times = [(("tables", name, "time"), name, t.time) for name, t in file.tables.items()]
    times += [(("metrics", n, "time"), m.table, m.time) for n, m in file.metrics.items() if m.table]
    for place, table, time in times:
        known = [name for axis in schema[table].times for name in (*axis.columns, axis.label)]
        if time and schema[table].rows:
            column = schema[table].column_named(time)
            yield from unknown(place, "time column", column.name if column else time, known, table)
