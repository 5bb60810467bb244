"""Picks the table whose rows a plain question counts or lists."""

from dataclasses import replace

from agentgraph_lab.knowledge.questions.summarize.phrasing import SELLING
from agentgraph_lab.knowledge.reading import names
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.words import Words, split

_COUNTING = "how many|number of|count of|count|most|fewest"
_LONGEST_PHRASE = 4
_ENDS_PHRASE = english.KNOWN - english.among("the our distinct unique different")


def at_home(asked: Asked) -> Asked:
    """Artists are counted in their own table, since another lists only those that it needs."""
    if len(asked.schema) < 2 or asked.previous:
        return asked
    words = split(asked.question)
    found = _selling_tables(asked) if words.has(SELLING | {"bestselling"}) else []
    found = found if len(found) == 1 else _counted_tables(asked, words)
    return replace(asked, schema={found[0]: asked.schema[found[0]]}) if found else asked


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
