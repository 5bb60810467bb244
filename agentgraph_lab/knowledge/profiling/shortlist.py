"""A source too large to profile is narrowed to the tables that a question may need."""

from collections.abc import Iterator, Mapping

from agentgraph_lab.knowledge.briefing.relevance import ranked_by_names
from agentgraph_lab.knowledge.domain import Domain, Metric, Term
from agentgraph_lab.knowledge.joins.inference import tables_named_by
from agentgraph_lab.knowledge.joins.reach import MOST_HOPS
from agentgraph_lab.sources.base import Source, TableInfo

# Each table and each join takes some queries, which on a server are a load on other people.
MOST_TABLES, MOST_TABLES_ON_A_SERVER = 80, 30
MOST_COLUMNS = 3_000
MOST_ROWS_ON_A_SERVER = 20_000_000
SHORTLIST_TABLES = 30
SHORTLIST_COLUMNS = 1_000
# So many of the best matches come with the tables that they lead to.
_LEADING = 3


def shortlisted(source: Source, domain: Domain, question: str) -> list[str] | None:
    """`None` when all tables can be profiled."""
    tables = source.tables
    assumed = source.plain.assumed_rows
    if len(tables) == 1 or not source.has_tables or _is_small(tables, source.is_server, assumed):
        return None
    # A workspace that describes every table has chosen them already.
    described = {metric.table for metric in domain.metrics.values()} | set(domain.tables)
    if described >= set(tables) and _is_small(tables, is_server=False):
        return None
    words = {name: [*info.columns, *_words_for(name, domain)] for name, info in tables.items()}
    matching = ranked_by_names(question, words) or list(tables)
    needed = [matching[0], *_reached(matching[:1], tables, domain)]
    ranked = [*matching[:_LEADING], *needed, *_reached(matching[:_LEADING], tables, domain)]
    chosen: list[str] = []
    columns = rows = 0
    for name in dict.fromkeys([*ranked, *matching]):
        size = (tables[name].about_rows or assumed) * source.is_server
        is_costly = rows + size > MOST_ROWS_ON_A_SERVER and size > MOST_ROWS_ON_A_SERVER / 100
        if is_costly and name not in (*matching[:_LEADING], *needed):
            continue
        if len(chosen) < SHORTLIST_TABLES and columns < SHORTLIST_COLUMNS:
            chosen.append(name)
            columns, rows = columns + len(tables[name].columns), rows + size
    return chosen if len(chosen) < len(tables) else None


def _is_small(tables: Mapping[str, TableInfo], is_server: bool, assumed: int = 0) -> bool:
    if sum(len(info.columns) for info in tables.values()) > MOST_COLUMNS:
        return False
    if not is_server:
        return len(tables) <= MOST_TABLES
    rows = sum(info.about_rows or assumed for info in tables.values())
    return len(tables) <= MOST_TABLES_ON_A_SERVER and rows <= MOST_ROWS_ON_A_SERVER


def _reached(starts: list[str], tables: Mapping[str, TableInfo], domain: Domain) -> Iterator[str]:
    """Nearest first, by the workspace's joins and causes, declared keys and columns' names."""
    seen, frontier = set(starts), starts
    for _ in range(MOST_HOPS):
        found = [join.to for join in domain.joins if join.table in frontier]
        found += [key.to for name in frontier for key in tables[name].foreign_keys]
        found += tables_named_by([c for name in frontier for c in tables[name].columns], tables)
        homes = {name: metric.table or "" for name, metric in domain.metrics.items()}
        found += [homes.get(e.cause, "") for e in domain.edges if homes.get(e.effect) in frontier]
        frontier = [name for name in dict.fromkeys(found) if name in tables and name not in seen]
        seen.update(frontier)
        yield from frontier


def _words_for(table: str, domain: Domain) -> list[str]:
    defined: list[tuple[str, Metric | Term]] = [*domain.metrics.items(), *domain.terms.items()]
    words = [word for name, it in defined if it.table == table for word in (name, *it.synonyms)]
    return [*words, *domain.tables[table].synonyms] if table in domain.tables else words
