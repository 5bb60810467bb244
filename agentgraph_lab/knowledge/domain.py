"""What a team knows of its data, beyond what profiling can tell. SQL is in DuckDB's dialect."""

from typing import Literal

from agentgraph_lab.chain.pattern import Pattern, Record

# `time_part` is a year, month or day that belongs to a time axis. `text` is free text.
Role = Literal["measure", "dimension", "time", "time_part", "id", "text", "other"]


class ColumnMeaning(Record, frozen=True):
    """`values` gives other words for a value. A `private` column is never sent to a model."""

    description: str = ""
    synonyms: tuple[str, ...] = ()
    role: Role | None = None
    private: bool = False
    values: dict[str, tuple[str, ...]] = {}


class TableMeaning(Record, frozen=True):
    """`time` is the column that dates a row, when several could."""

    description: str = ""
    synonyms: tuple[str, ...] = ()
    key: tuple[str, ...] = ()
    time: str | None = None
    columns: dict[str, ColumnMeaning] = {}


class Join(Record, frozen=True):
    """Each row of `table` meets at most one row of `to`."""

    table: str
    columns: tuple[str, ...]
    to: str
    to_columns: tuple[str, ...]
    cardinality: Literal["many-to-one", "one-to-one"] = "many-to-one"
    origin: Literal["declared", "inferred"] = "declared"


class Metric(Record, frozen=True):
    """An aggregate in `sql` over `table`, or else a `formula`: arithmetic on other metrics.

    Below `low` or above `high` it is abnormal, whatever its history.
    """

    table: str | None = None
    sql: str | None = None
    formula: str | None = None
    description: str = ""
    synonyms: tuple[str, ...] = ()
    time: str | None = None
    low: float | None = None
    high: float | None = None


class Term(Record, frozen=True):
    """A word for some rows, such as "large order"."""

    table: str
    where: str
    description: str = ""
    synonyms: tuple[str, ...] = ()


class BusinessRule(Record, frozen=True):
    """With `where`, only such rows of `table` ever count."""

    text: str
    table: str | None = None
    where: str | None = None


class CausalEdge(Record, frozen=True):
    """With `sign` "+" the effect moves with its cause, within `lag_days` of it.

    Only `confirmed` edges are traced.
    """

    cause: str
    effect: str
    sign: Literal["+", "-"] = "+"
    lag_days: int = 0
    confirmed: bool = True
    description: str = ""


class Layer(Record, frozen=True):
    name: str
    metrics: tuple[str, ...] = ()


class Example(Record, frozen=True):
    """A question with a query that answers it, in the source's own dialect."""

    question: str
    query: str
    pattern: str | None = None


class NodeMapping(Record, frozen=True):
    """Rows of `table` as nodes. `id`, `name` and `properties` are columns or expressions.

    A label may have several entries. One with no `table` only says how its nodes are drawn.
    """

    label: str
    table: str | None = None
    id: str | None = None
    name: str | None = None
    properties: dict[str, str] = {}
    where: str | None = None
    colour: str | None = None
    shape: str | None = None


class End(Record, frozen=True):
    """The node at one end of an edge. It exists even if no table of nodes lists it."""

    label: str
    id: str


class EdgeMapping(Record, frozen=True):
    """Each row of `table` that has both ends is one edge. `time` may be a number of steps.

    For Neo4j, `type` alone says which edges are meant, and `time` and `amount` name properties.
    """

    type: str
    table: str = ""
    source: End = End("", "")
    target: End = End("", "")
    time: str | None = None
    amount: str | None = None
    properties: dict[str, str] = {}
    where: str | None = None


class GraphMapping(Record, frozen=True):
    nodes: tuple[NodeMapping, ...] = ()
    edges: tuple[EdgeMapping, ...] = ()


class Domain(Record, frozen=True):
    """Empty for data that comes with no workspace. `documents` holds text by file name."""

    tables: dict[str, TableMeaning] = {}
    joins: tuple[Join, ...] = ()
    metrics: dict[str, Metric] = {}
    terms: dict[str, Term] = {}
    rules: tuple[BusinessRule, ...] = ()
    layers: tuple[Layer, ...] = ()
    edges: tuple[CausalEdge, ...] = ()
    patterns: tuple[Pattern, ...] = ()
    examples: tuple[Example, ...] = ()
    documents: dict[str, str] = {}
    # How many of the last examples set-up wrote.
    proposed_examples: int = 0
    graph: GraphMapping = GraphMapping()
