"""What can be seen to be wrong with a query before it runs."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from sqlglot import exp

from agentgraph_lab.errors import QueryError
from agentgraph_lab.knowledge import sql
from agentgraph_lab.knowledge.queries.fan_out import multiplied
from agentgraph_lab.knowledge.reading import trees
from agentgraph_lab.knowledge.reading.context import Query
from agentgraph_lab.knowledge.schema import Column, Schema, Table
from agentgraph_lab.sources.guard import check_read
from agentgraph_lab.sources.neo4j import cypher_text

NEAR_VALUES = 4


@dataclass(frozen=True)
class Defect:
    """`problem` holds no value of the data, and `hint` may. A `fatal` one must not run.

    `mended` is the query put right, where that takes no judgement. `column` is the one at fault.
    """

    problem: str
    fatal: bool = True
    hint: str = ""
    mended: str | None = None
    column: str = ""


@dataclass(frozen=True)
class QueryCheck:
    """`results` gives the earlier results that may be read, with their columns where known.

    `earlier` has the queries of those that came from SQL, each after those that it reads.
    """

    schema: Schema
    results: Mapping[str, Collection[str] | None]
    dialect: str
    query: Query
    earlier: Mapping[str, str] = field(default_factory=dict)

    def defects(self, text: str) -> Iterator[Defect]:
        tables = {name.lower(): table for name, table in self.schema.items()}
        try:
            tree = check_read(text, self.dialect, frozenset(tables))
        except QueryError as error:
            yield Defect(str(error))
            return
        own = {cte.alias.lower() for cte in tree.find_all(exp.CTE)}
        read = {table.name.lower() for table in tree.find_all(exp.Table) if table.name} - own
        if unknown := sorted(read - tables.keys() - self.results.keys()):
            near = trees.nearest(unknown[0], [*self.schema, *self.results], limit=3)
            advice = f" Did you mean {' or '.join(near)}?" if near else ""
            yield Defect(f"There is no table {unknown[0]}.{advice}")
        elif not read or _only_constants(tree):
            yield Defect("It takes nothing from any table, so its result is no evidence.")
        else:
            sources = [tables[name] for name in sorted(read) if name in tables]
            yield from self._unknown_columns(tree, sources, read - tables.keys())
            yield from self._misspelt_values(text, tree, sources)
            for column in tree.selects if isinstance(tree, exp.Select) else ():
                if column.unalias().is_number:
                    yield Defect(f"{column.alias_or_name} is a constant, not data.", fatal=False)
            for description in multiplied(self._whole(text, tree), self.dialect, self.schema):
                yield Defect(f"A join multiplies rows: {description}", fatal=False)

    def _whole(self, text: str, tree: exp.Expr) -> str:
        """With the queries of earlier steps inside it, since a join may lie in one of those."""
        if not self.earlier or not isinstance(tree, exp.Query):
            return text
        named = ", ".join(
            f"{name} AS (\n{query.rstrip('; ')}\n)" for name, query in self.earlier.items()
        )
        return f"WITH {named} SELECT * FROM (\n{text.rstrip('; ')}\n) AS whole"

    def _unknown_columns(
        self, tree: exp.Expr, sources: list[Table], results: set[str]
    ) -> Iterator[Defect]:
        generated = any(not table.name for table in tree.find_all(exp.Table))
        if generated or tree.find(exp.Pivot) or any(self.results[name] is None for name in results):
            return
        known = [name for table in sources for name in table.own_columns]
        known += [column for name in results for column in self.results[name] or ()]
        # Whatever is spelt anywhere but as a column is something that the query defines.
        defined = [
            name.name
            for name in tree.find_all(exp.Identifier)
            if type(name.parent) is not exp.Column
        ]
        spelt = {name.lower() for name in (*known, *defined, "*")}
        for column in tree.find_all(exp.Column):
            if column.name.lower() not in spelt:
                yield Defect(f"No table that it reads has a column {column.name}.", fatal=False)

    def _misspelt_values(self, text: str, tree: exp.Expr, sources: list[Table]) -> Iterator[Defect]:
        aliases = {alias.alias.lower() for alias in tree.find_all(exp.Alias)}
        for test in tree.find_all(exp.EQ, exp.NEQ, exp.In):
            if not isinstance(test.this, exp.Column) or test.this.name.lower() in aliases:
                continue
            holders = [
                (table, column)
                for table in sources
                for column in table.own_columns.values()
                if column.name.lower() == test.this.name.lower() and column.type == "text"
            ]
            for value in test.expressions or [test.expression]:
                if holders and isinstance(value, exp.Literal) and value.is_string:
                    held = [v for at in holders for v in self._values(*at, value.name)]
                    if value.name not in held:
                        yield _misspelling(text, holders[0][1].name, value, held)

    def _values(self, table: Table, column: Column, wanted: str) -> list[str]:
        listed = [str(value) for value in column.values]
        if column.complete or wanted in listed:
            return listed
        subject = sql.column(column.name)
        alike = sql.sql("LOWER($name) = LOWER($value)", name=subject, value=wanted)
        with suppress(QueryError):
            found = self.query(trees.select(table, subject).where(alike).distinct().limit(20))
            return [*map(str, found.iloc[:, 0]), *listed]
        return [wanted]


def constant_columns(text: str, dialect: str) -> set[str]:
    """Columns whose values the query's author made up, in lower case."""
    with suppress(QueryError):
        if cypher_text.is_cypher(text):
            return cypher_text.constant_columns(text)
        tree = check_read(text, _sql_dialect(dialect))
        constants = [alias for alias in tree.find_all(exp.Alias) if _is_constant(alias.this)]
        # A text tells the branches of a union apart.
        labels = [c for c in constants if c.this.is_string and c.find_ancestor(exp.SetOperation)]
        return {alias.alias.lower() for alias in constants if alias not in labels}
    return set()


def filter_values(text: str, dialect: str) -> list[str]:
    """The constants by which a query picks its rows."""
    with suppress(QueryError):
        if cypher_text.is_cypher(text):
            return cypher_text.filter_values(text)
        literals = check_read(text, _sql_dialect(dialect)).find_all(exp.Literal)
        return [one.name for one in literals if one.find_ancestor(exp.Predicate, exp.Limit)]
    return []


def _sql_dialect(dialect: str) -> str:
    """Beside Neo4j, SQL reads results, in DuckDB."""
    return "duckdb" if dialect == cypher_text.CYPHER else dialect


def _is_constant(value: exp.Expr) -> bool:
    return not value.find(exp.Column, exp.Star, exp.Count, exp.Window, exp.Table, exp.Columns)


def _only_constants(tree: exp.Expr) -> bool:
    selects = tree.selects if isinstance(tree, exp.Select) else []
    return bool(selects) and all(map(_is_constant, selects))


def _misspelling(text: str, column: str, value: exp.Literal, held: list[str]) -> Defect:
    problem = f"No row has {column} = {value.sql()}."
    same = {other for other in held if other.strip().casefold() == value.name.strip().casefold()}
    place = value.meta
    if len(same) == 1 and "start" in place:
        right = exp.Literal.string(same.pop()).sql()
        mended = text[: place["start"]] + right + text[place["end"] + 1 :]
        return Defect(problem, False, f"It is spelt {right}.", mended, column)
    near = trees.nearest(value.name, held, limit=NEAR_VALUES) or held[:NEAR_VALUES]
    quoted = ", ".join(exp.Literal.string(other).sql() for other in near)
    return Defect(problem, False, f"The column has {quoted}." if near else "", column=column)
