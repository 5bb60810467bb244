"""The relevant tables as text, within a budget of tokens."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlglot import exp

from agentgraph_lab.knowledge.briefing.relevance import column_weights, keys, ranked_tables
from agentgraph_lab.knowledge.briefing.secrecy import Secrecy
from agentgraph_lab.knowledge.briefing.values import mentioned, text_values
from agentgraph_lab.knowledge.domain import Domain, Join, TableMeaning
from agentgraph_lab.knowledge.reading.context import Query
from agentgraph_lab.knowledge.reading.names import stems
from agentgraph_lab.knowledge.schema import Column, Schema, Table
from agentgraph_lab.llm.tokens import count_tokens, first_that_fit
from agentgraph_lab.sources.neo4j import cypher_text

# With more tables than this, one that nothing in the question points to is left out.
FEW_TABLES = 30
LISTED_VALUES, COMMON_VALUES, LONGEST_VALUE = 12, 3, 50
# Samples of such columns would teach a model nothing, and are somebody's own.
PERSONAL = frozenset(
    {"email", "mail", "phone", "fax", "address", "password", "token", "ssn", "iban"}
)
# Of the budget: the most that one table takes, and what tables take before the rest are brief.
ONE_TABLE, IN_DETAIL = 0.3, 0.6


@dataclass(frozen=True)
class SchemaText:
    """Without `meanings`, it tells only names and types."""

    question: str
    schema: Schema
    domain: Domain
    query: Query
    dialect: str
    secrecy: Secrecy
    meanings: bool = True

    def tables(self, budget: int, first: Collection[str] = ()) -> dict[str, str]:
        """Each chosen table's text, by name. `first` are those that must be among them."""
        scores = ranked_tables(self.question, self.schema, self.domain)
        names = [name for name in scores if scores[name] > 0 or len(scores) <= FEW_TABLES]
        names = [name for name in scores if name.lower() in first] + (names or list(scores))
        one = int(budget * max(ONE_TABLE, 1 / max(len(set(names)), 1)))
        brief = {name: self._brief(self.schema[name], one) for name in dict.fromkeys(names)}
        # Detail may take whatever a brief mention of all the tables leaves free.
        spare = max(budget - sum(map(count_tokens, brief.values())), int(budget * IN_DETAIL / 2))
        chosen: dict[str, str] = {}
        for name, text in brief.items():
            if spare > 0 and budget > 0:
                detailed = self._detailed(self.schema[name], min(one, spare + count_tokens(text)))
                spare -= count_tokens(detailed) - count_tokens(text)
                text = detailed
            if count_tokens(text) <= budget:
                chosen[name] = text
                budget -= count_tokens(text)
        return chosen

    def _columns(self, table: Table) -> list[Column]:
        """Those that may be named, the likeliest to be needed first."""
        asked = keys(self.question)
        linking = {*table.key, *(name for join in table.joins for name in join.columns)}
        dating = {name for axis in table.times[:1] for name in axis.columns}

        def need(column: Column) -> float:
            weights = column_weights(column)
            matched = sum(weights[key] for key in asked & weights.keys())
            return matched + 2 * (column.name in linking | dating)

        shown = [
            c for c in table.own_columns.values() if c.name.lower() not in self.secrecy.private
        ]
        return sorted(shown, key=lambda column: -need(column))

    def _brief(self, table: Table, budget: int) -> str:
        names = first_that_fit([self._name(c.name) for c in self._columns(table)], budget // 2)
        return "\n".join([f"{self._name(table.name)}({', '.join(names)})", *self._joins(table)])

    def _detailed(self, table: Table, budget: int) -> str:
        columns = self._columns(table)
        told = self.secrecy.samples and self.meanings
        values = text_values(table, columns, self.query) if told else {}
        head = f"{self._name(table.name)}: {table.rows:,} rows"
        about = self.domain.tables.get(table.name, TableMeaning()).description
        head += f". {self.secrecy.written(about)}" if about and self.meanings else ""
        joins = self._joins(table)
        budget -= count_tokens("\n".join([head, *joins, self._brief(table, budget)]))
        lines = {}
        for column in columns:
            line = self._line(column, table, values.get(column.name, []))
            budget -= count_tokens(line) - count_tokens(column.name)
            if budget < 0:
                break
            lines[column.name] = line
        others = [self._name(column.name) for column in columns if column.name not in lines]
        others = first_that_fit(others, count_tokens(self._brief(table, 2_000)))
        listed = [lines[name] for name in table.columns if name in lines]
        rest = [f"- also: {', '.join(others)}"] if others else []
        return "\n".join([head, *listed, *rest, *joins])

    def _line(self, column: Column, table: Table, values: list[str]) -> str:
        facts = [f"- {self._name(column.name)} {column.type}"]
        if not self.meanings:
            return facts[0]
        facts += ["key"] * (table.key == (column.name,)) + ["has nulls"] * bool(column.nulls)
        meaning = column.meaning
        facts += [self.secrecy.written(meaning.description)] if meaning.description else []
        if meaning.synonyms:
            facts.append(f"also called {self.secrecy.written(', '.join(meaning.synonyms))}")
        if self.secrecy.samples and PERSONAL & stems(column.name) and column.type == "text":
            named = mentioned(self.question, values)[:LISTED_VALUES]
            facts += [f"has {', '.join(map(_quoted, named))}"] if named else []
        elif self.secrecy.samples and values:
            facts.append(self._some_of(column, values))
        elif self.secrecy.samples and column.minimum is not None and column.role != "id":
            facts.append(f"{_short(column.minimum)} to {_short(column.maximum)}")
        for value, others in meaning.values.items():
            if any(keys(word) & keys(self.question) for word in others):
                facts.append(self.secrecy.written(f"{', '.join(others)} means {_quoted(value)}"))
        return "; ".join(facts)

    def _some_of(self, column: Column, values: list[str]) -> str:
        if column.complete and len(values) <= LISTED_VALUES:
            return f"one of {', '.join(map(_quoted, values))}"
        named = mentioned(self.question, values)[:LISTED_VALUES]
        shown = [*named, *(v[:LONGEST_VALUE] for v in values[:COMMON_VALUES] if v not in named)]
        return f"such as {', '.join(map(_quoted, shown))}"

    def _joins(self, table: Table) -> list[str]:
        return [self._join(join) for join in table.joins if self._may_tell(join)]

    def _may_tell(self, join: Join) -> bool:
        named = (name.lower() for name in (*join.columns, *join.to_columns))
        return self.meanings and not any(name in self.secrecy.private for name in named)

    def _join(self, join: Join) -> str:
        pairs = zip(join.columns, join.to_columns, strict=True)
        tests = [f"{self._name(a)} = {self._name(join.to)}.{self._name(b)}" for a, b in pairs]
        return f"  joins {join.cardinality}: {' AND '.join(tests)}"

    def _name(self, name: str) -> str:
        if self.dialect == cypher_text.CYPHER:
            return cypher_text.name(name)
        if self.dialect == "postgres":
            # It folds bare names to lower case, and reserves the words that DuckDB does.
            return exp.to_identifier(name, quoted=name != name.lower() or None).sql("duckdb")
        return exp.to_identifier(name).sql(self.dialect)


def _quoted(value: str) -> str:
    return exp.Literal.string(" ".join(value.splitlines())).sql()


def _short(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")[:30]
