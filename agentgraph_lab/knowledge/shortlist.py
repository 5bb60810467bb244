"""A source too large to profile is narrowed to the tables whose names fit the question."""

from agentgraph_lab.knowledge.briefing.relevance import ranked_by_names
from agentgraph_lab.knowledge.domain import Domain, Metric, Term
from agentgraph_lab.sources.base import Source

# Profiling takes some milliseconds a column.
MOST_COLUMNS = 3_000
SHORTLIST_COLUMNS = 1_000


def shortlisted(source: Source, domain: Domain, question: str) -> list[str] | None:
    """`None` when all tables can be profiled."""
    columns = {name: list(table.columns) for name, table in source.tables.items()}
    if len(columns) == 1 or sum(map(len, columns.values())) <= MOST_COLUMNS:
        return None
    words = {name: [*names, *_words_for(name, domain)] for name, names in columns.items()}
    matching = ranked_by_names(question, words) or list(columns)
    joined = [join.to for name in matching for join in domain.joins if join.table == name]
    chosen, room = [], SHORTLIST_COLUMNS
    for name in dict.fromkeys([*matching[:3], *joined, *matching]):
        if room > 0:
            chosen.append(name)
            room -= len(columns[name])
    return chosen


def _words_for(table: str, domain: Domain) -> list[str]:
    defined: list[tuple[str, Metric | Term]] = [*domain.metrics.items(), *domain.terms.items()]
    words = [word for name, it in defined if it.table == table for word in (name, *it.synonyms)]
    return [*words, *domain.tables[table].synonyms] if table in domain.tables else words
