"""Settles words that fit columns of several joined tables."""

from agentgraph_lab.knowledge.reading import names
from agentgraph_lab.knowledge.reading.words import Term, Words
from agentgraph_lab.knowledge.schema import Table

_GROUPING = ("by", "each", "which", "what", "across", "and", ",", "top")


def prefer_near_values(words: Words, term: Term, table: Table) -> None:
    """A country that the table lists itself is not its customer's, unless the question says so."""
    columns = {name: table.columns[name] for name, _ in term.values}
    neighbours = (words.before(term, ("is", "=", ":", "in")), words.after(term))
    if len(columns) < 2 or any(name in near.columns for near in neighbours for name in columns):
        return
    hops = {name: len(c.reach.path) if c.reach else 0 for name, c in columns.items()}
    labels = {name for name, c in columns.items() if c.role != "other"} or set(columns)
    nearest = min(hops[name] for name in labels)
    kinds = {names.parts(name)[-1:] for name in labels}
    # The same word as a genre and as a track's name is a real doubt, which is asked about.
    alike = nearest == 0 or (len(kinds) == 1 and not any(c.names_rows for c in columns.values()))
    kept = {name for name in labels if hops[name] == nearest or not alike}
    # A track's composer may be called what its artist is, and then either may be meant.
    kept |= {name for name in labels if columns[name].names_rows and len(kinds) > 1}
    if any(hops.values()):
        term.values = tuple(pair for pair in term.values if pair[0] in kept)


def prefer_names(words: Words, term: Term, table: Table) -> None:
    """Genres are listed by their names, though they are counted by their ids."""
    labels = tuple(name for name in term.columns if table.columns[name].names_rows)
    others = [table.columns[name] for name in term.columns if name not in labels]
    before = words.before(term)
    listed = before.key in _GROUPING or before.kind == "number"
    if labels and listed and words.after(term).kind != "number":
        term.columns = (*labels, *(c.name for c in others if not names.is_identifier(c)))
