"""What a reader is told of the joins behind an answer."""

from collections.abc import Iterable, Iterator
from math import floor

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from agentgraph_lab.chain import Sentence, say
from agentgraph_lab.knowledge.schema import Hop, Table

LOW_MATCH = 0.9


def joins_in(queries: Iterable[str], dialect: str, table: Table) -> list[Hop]:
    """Those of the table's known joins that the queries make, nearest first."""
    aliases: set[str] = set()
    for query in queries if table.joins else ():
        try:
            joins = sqlglot.parse_one(query, dialect).find_all(exp.Join) if "JOIN" in query else ()
        except (SqlglotError, RecursionError):
            continue
        aliases |= {join.this.alias_or_name for join in joins}
    return [path[-1] for alias, path in table.paths.items() if alias in aliases]


def join_notes(hops: list[Hop]) -> Iterator[Sentence]:
    for origin in ("declared", "inferred"):
        if listed := [_described(hop) for hop in hops if hop.join.origin == origin]:
            # Several tables may reach the same one in the same way.
            once = {tuple(one.args.values()): one for one in listed}
            yield say(f"joins.used.{origin}", joins=tuple(once.values()))
    for hop in hops:
        join, match = hop.join, hop.match
        if match.rate < LOW_MATCH:
            left = match.rows - match.matched
            yield say("joins.low", rows=left, of=match.rows, table=join.table, to=join.to)
        if match.repeated_keys:
            keys = match.repeated_keys
            yield say("joins.repeated", to=join.to, columns=join.to_columns, keys=keys)


def _described(hop: Hop) -> Sentence:
    # Rounded down, so that 100% means every row.
    rate = f"{floor(round(hop.match.rate * 1000, 6)) / 10:g}%"
    return say("joins.one", to=hop.join.to, columns=" + ".join(hop.join.columns), rate=rate)
