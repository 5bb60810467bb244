"""Names of tables and columns as words."""

from agentgraph_lab.knowledge.reading import names
from agentgraph_lab.knowledge.reading.words import plural, singular
from agentgraph_lab.knowledge.schema import Column, Table

# Only what has one reading in any field. `dep`, `temp` and `rev` have several.
_SPELT_OUT = {
    "acct": "account",
    "addr": "address",
    "amt": "amount",
    "avg": "average",
    "cnt": "count",
    "cust": "customer",
    "dept": "department",
    "dest": "destination",
    "dt": "date",
    "mgr": "manager",
    "nbr": "number",
    "num": "number",
    "pct": "percent",
    "qty": "quantity",
    "sched": "scheduled",
    "txn": "transaction",
    "wt": "weight",
}
_WAREHOUSE_PREFIXES = ("dim", "fact", "fct", "stg", "tbl")
_MOST_GROUPS = 60


def spaced(name: str) -> str:
    """`InvoiceLine` is "invoice line"."""
    return " ".join(names.parts(name)) or name


def spelt_out(name: str) -> str:
    return " ".join(_SPELT_OUT.get(word, word) for word in spaced(name).split())


def row_noun(table: str) -> str:
    """What one row is: "order item" for `fct_order_items`."""
    *first, last = spelt_out(table).split() or [table]
    first = first[1:] if first and first[0] in _WAREHOUSE_PREFIXES else first
    return " ".join([*first, singular(last)])


def rows_noun(table: str) -> str:
    return "rows" if table == "data" else plural(row_noun(table))


def groupings(table: Table) -> list[Column]:
    """The columns that make a short list of groups, the likeliest first."""
    keys = {name for join in table.joins for name in join.columns}
    found = [
        column
        for column in table.columns.values()
        if column.role == "dimension" and not column.meaning.private
        if 1 < column.distinct < table.rows
    ]
    return sorted(
        found,
        key=lambda column: (
            column.distinct > _MOST_GROUPS,
            column.type != "text",
            column.nulls > table.rows / 10,
            len(column.reach.path) if column.reach else 0,
            column.name in keys,
            column.distinct,
        ),
    )
