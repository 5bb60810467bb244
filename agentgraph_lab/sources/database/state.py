"""What a database holds at one moment, and a stamp that changes whenever its rows may have.

A server's statistics on tables lag behind commits, and a standby has none, so they are not used.
"""

from dataclasses import dataclass

from agentgraph_lab.sources.base import TableInfo
from agentgraph_lab.sources.database.address import Choice
from agentgraph_lab.sources.database.relations import Catalogue, Relation, chosen, described
from agentgraph_lab.sources.database.session import Session
from agentgraph_lab.sources.fingerprints import digest

# Up to these totals, rows are checksummed, so that a write elsewhere on the server changes nothing.
MOST_TABLES = 30
MOST_BYTES = 32 * 2**20
MOST_ROWS = 300_000


@dataclass(frozen=True)
class State:
    """`opaque` names, in lower case, the relations that can change while `stamp` does not.

    `partly_read` names the tables that have more columns on the server than they have here.
    """

    product: str
    position: object
    stamp: str
    tables: dict[str, TableInfo]
    opaque: frozenset[str]
    outside_functions: frozenset[str]
    partly_read: frozenset[str]


def read_state(session: Session, choice: Choice, title: str, last: State | None) -> State:
    """If nothing was committed since `last`, this is one query."""
    position = session.position()
    if last and position is not None and position == last.position:
        return last
    catalogue = session.catalogue(choice)
    relations = chosen(catalogue, choice, title)
    read = catalogue.under(relations.values())
    rows = _row_stamps(session, read)
    is_blind = rows is None and position is None
    shape = [(r.place, r.version, r.columns, r.key, r.references, sorted(r.reads)) for r in read]
    stamp = digest(
        title, list(relations), catalogue.zone, catalogue.setting, shape, rows or position
    )
    opaque = frozenset(
        relation.place[1].lower()
        for relation in read
        if is_blind or _is_opaque(relation, catalogue)
    )
    tables = described(relations, catalogue)
    partly_read = frozenset(
        name
        for name, relation in relations.items()
        if relation.hides_columns or len(relation.columns) > len(tables[name].columns)
    )
    return State(
        catalogue.product, position, stamp, tables, opaque, catalogue.outside_functions, partly_read
    )


def _is_opaque(relation: Relation, catalogue: Catalogue) -> bool:
    return any(part.opaque for part in catalogue.under([relation]))


def _row_stamps(session: Session, relations: list[Relation]) -> list[tuple[int, str]] | None:
    """`None` if that would not be cheap, or cannot be done."""
    watched = [relation for relation in relations if not relation.opaque]
    tables = [relation for relation in watched if not relation.is_view]
    if (
        not 0 < len(tables) <= MOST_TABLES
        or any(relation.size is None for relation in watched)
        or sum(table.size or 0 for table in tables) > MOST_BYTES
        or sum(table.rows or 0 for table in tables) > MOST_ROWS
    ):
        return None
    try:
        stamps = session.row_stamps(tables, MOST_ROWS + 1)
    except Exception:
        # A table is locked or has just gone. The server's position needs neither.
        return None
    return sorted(stamps) if sum(count for count, _ in stamps) <= MOST_ROWS else None
