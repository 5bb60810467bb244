"""Picks the table whose rows a plain question counts or lists."""

from dataclasses import replace

from agentgraph_lab.knowledge.questions.summarize.phrasing import SELLING
from agentgraph_lab.knowledge.reading import names
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.words import Words, split, squash
from agentgraph_lab.knowledge.schema import Table

_COUNTING = "how many|number of|count of|count|most|fewest"
_LONGEST_PHRASE = 4
_HOLDING = english.among("include includes included contain contains contained with have has had")
_ENDS_PHRASE = english.KNOWN - english.among("the our distinct unique different")


def at_home(asked: Asked) -> Asked:
    """Artists are counted in their own table, since another lists only those that it needs."""
    if len(asked.schema) < 2 or asked.previous:
        return asked
    words = split(asked.question)
    found = _selling_tables(asked) if words.has(SELLING | {"bestselling"}) else []
    found = found if len(found) == 1 else _counted_tables(asked, words)
    named = _named_tables(asked, words)
    if found and not _reaches(asked.schema[found[0]], named):
        # Tracks know nothing of playlists, but the table that links the two does.
        linking = [name for name, table in asked.schema.items() if _reaches(table, named)]
        found = linking if len(linking) == 1 and not asked.schema[linking[0]].times else found
    found = (found and _holding_tables(asked, words, asked.schema[found[0]])) or found
    found = found or _earning_tables(asked, words, named)
    return replace(asked, schema={found[0]: asked.schema[found[0]]}) if found else asked


def _named_tables(asked: Asked, words: Words) -> set[str]:
    fits = (names.match_names([term.key], asked.schema) for term in words if term.unknown)
    return {name for fit, found in fits if fit >= names.Fit.PLURAL for name in found}


def _reaches(table: Table, others: set[str]) -> bool:
    return others <= {table.name, *(path[-1].join.to for path in table.paths.values())}


def _earning_tables(asked: Asked, words: Words, named: set[str]) -> list[str]:
    """The best customer is found among the invoices, if customers have no figure of their own."""
    judged = words.has(("best", "worst", "top", "biggest", "largest")) and not words.has(("by",))
    if not (judged and named) or any(names.quantities(asked.schema[name]) for name in named):
        return []
    found = [
        name
        for name, table in asked.schema.items()
        if _reaches(table, named) and names.match_names(["revenue"], names.quantities(table))[0]
    ]
    return found if len(found) == 1 else []


def _holding_tables(asked: Asked, words: Words, home: Table) -> list[str]:
    """Orders that include books are found among their lines, which alone lead to that value."""

    def values(table: Table) -> set[str]:
        labels = (c for c in table.columns.values() if c.type == "text" and c.role == "dimension")
        return {squash(str(value)) for column in labels for value in column.values}

    if not words.has(_HOLDING):
        return []
    sought = {term.key for term in words if term.unknown} - values(home)
    found = [n for n, t in asked.schema.items() if _reaches(t, {home.name}) and sought & values(t)]
    return found if len(found) == 1 else []


def _selling_tables(asked: Asked) -> list[str]:
    return [
        name
        for name, table in asked.schema.items()
        if names.match_names(["quantity"], names.quantities(table))[0] >= names.Fit.WHOLE
    ]


def _counted_tables(asked: Asked, words: Words) -> list[str]:
    """By the noun that ends the phrase after "how many"."""
    for hit in words.scan(_COUNTING, spelled=True):
        keys: list[str] = []
        for term in words[words.index(hit.terms()[-1]) + 1 :][:_LONGEST_PHRASE]:
            if term.key in _ENDS_PHRASE or term.kind != "word":
                break
            keys.append(term.key)
        for end in range(len(keys), 0, -1):
            for start in range(end):
                fit, found = names.match_names(keys[start:end], asked.schema)
                if fit >= names.Fit.PLURAL:
                    return list(found)
    return []
