"""Settles words that fit columns of several joined tables."""

from agentgraph_lab.knowledge.reading import names, trees
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.words import Term, Words, is_plural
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


def drop_carriers(words: Words, table: Table) -> None:
    """In "orders from gold customers" the last word only says whose tier is meant."""
    for noun in list(words):
        lead = words.before(noun)
        homes = _homes(lead, table)
        if noun.rows or not (is_plural(noun.key) and names.names_table([noun.key], *homes)):
            continue
        while _homes(lead, table) or lead.key in ("and", "or", ",", "the", "our"):
            lead = words.before(lead)
        # In "the number of gold customers" they are what is counted.
        counted = lead.key == "of" and not words.before(lead).named
        if lead.key in english.PREPOSITIONS | english.EXCLUSIONS | {"of", "by"} and not counted:
            del words[words.index(noun)]


def _homes(term: Term, table: Table) -> list[str]:
    """The joined tables whose rows a value or a defined term picks out."""
    tested = trees.columns_in(term.meaning) if term.meaning and not term.label else []
    reaches = (table.columns[name].reach for name in (*tested, *(n for n, _ in term.values)))
    return [hop.join.to for reach in reaches if reach for hop in reach.path]
