"""Picks the table whose rows a plain question counts or lists."""

from dataclasses import replace

from agentgraph_lab.knowledge.reading import names
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.words import split


def at_home(asked: Asked) -> Asked:
    if len(asked.schema) < 2 or asked.previous:
        return asked
    words = split(asked.question)
    for hit in words.scan(r"(?:how many|number of|count of|most|fewest|list) (\S+)", spelled=True):
        fit, found = names.match_names([hit.terms()[-1].key], asked.schema)
        if fit >= names.Fit.PLURAL:
            return replace(asked, schema={found[0]: asked.schema[found[0]]})
    return asked
