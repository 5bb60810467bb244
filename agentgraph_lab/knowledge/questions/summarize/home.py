"""Picks the table whose rows a plain question counts or lists."""

from dataclasses import replace

from agentgraph_lab.chain import Question
from agentgraph_lab.knowledge.questions.summarize.phrasing import SELLING, money_columns
from agentgraph_lab.knowledge.reading import names
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.draft import begin
from agentgraph_lab.knowledge.reading.grades import SIZES, graded_by
from agentgraph_lab.knowledge.reading.tables import choose_table
from agentgraph_lab.knowledge.reading.words import Words, root, split, squash
from agentgraph_lab.knowledge.schema import Table

_COUNTING = "how many|number of|count of|count|most|fewest"
_JUDGING = english.among("best worst top biggest largest")
_BUSY = english.among("busiest quietest popular")
_LONGEST_PHRASE = 4
_HOLDING = english.among(
    """include includes included contain contains contained with have has had take takes took use
    uses used"""
)
_ENDS_PHRASE = english.KNOWN - english.among("the our distinct unique different")


def with_whole_metric(asked: Asked) -> Asked:
    """In "which supplier has the worst delay" the two nouns together name a defined metric."""
    words = split(asked.question)
    defined = {
        tuple(map(root, names.parts(text))): name
        for name, metric in asked.domain.metrics.items()
        for text in (name, *metric.synonyms)
    }
    for hit in words.scan(r"which (?P<subject>NAME) (?:(?!NAME)\S+ )+(?P<noun>NAME)(?! NAME)"):
        subject, noun = hit.terms("subject")[0], hit.terms("noun")[0]
        if whole := defined.get((root(subject.key), root(noun.key))):
            return replace(asked, question=asked.question.replace(noun.text, whole, 1))
    return asked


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
        found = linking if len(linking) == 1 else found
    found = (found and _holding_tables(asked, words, asked.schema[found[0]])) or found
    found = found or _earning_tables(asked, words, named)
    if found:
        return replace(asked, schema={found[0]: asked.schema[found[0]]})
    return replace(asked, table=asked.table or _likeliest_table(asked, words))


def _named_tables(asked: Asked, words: Words) -> set[str]:
    fits = (names.match_names([term.key], asked.schema) for term in words if term.unknown)
    return {name for fit, found in fits if fit >= names.Fit.PLURAL for name in found}


def _reaches(table: Table, others: set[str]) -> bool:
    return others <= {table.name, *(path[-1].join.to for path in table.paths.values())}


def _earning_tables(asked: Asked, words: Words, named: set[str]) -> list[str]:
    """The best customer is found among the invoices, if customers have no figure of their own."""
    if not named or words.has(("by",)) or not words.has(_JUDGING | _BUSY):
        return []
    own = [asked.schema[name] for name in named]
    only_nouns = len(named) == sum(
        (t.unknown or t.key in english.PLANS) and t.key not in _BUSY for t in words
    )
    sized = words.has(SIZES) and any(graded_by(table, "largest") for table in own)
    if any(map(names.quantities, own)) and (sized or not only_nouns):
        return []
    tables = [table for table in asked.schema.values() if _reaches(table, named)]
    if words.has(_BUSY):
        found = [table.name for table in tables if table.name not in named and only_nouns]
    else:
        found = [t.name for t in tables if names.match_names(["revenue"], names.quantities(t))[0]]
    return found if len(found) == 1 else []


def _likeliest_table(asked: Asked, words: Words) -> str:
    """Of tables that tie, the one that explains most words, or has money for "how much"."""
    chosen = choose_table(asked.question, asked.schema, asked.params, asked.replies)
    if not isinstance(chosen, Question):
        return chosen.name
    gaps = {}
    for name in chosen.choices:
        reading = begin(replace(asked, table=name))
        unknown = 0 if isinstance(reading, Question) else sum(t.unknown for t in reading.words)
        gaps[name] = unknown, any(words.scan("how much")) and not money_columns(asked.schema[name])
    found = [name for name in gaps if gaps[name] == min(gaps.values())]
    return found[0] if len(found) == 1 else ""


def _holding_tables(asked: Asked, words: Words, home: Table) -> list[str]:
    """Orders that include books are found among their lines, which alone lead to that value."""

    def values(table: Table) -> set[str]:
        labels = (
            c
            for c in table.columns.values()
            if c.type == "text" and (c.role == "dimension" or c.names_rows)
        )
        return {squash(str(value)) for column in labels for value in column.values}

    def measures(table: Table, word: str) -> bool:
        quantities = (name for name, c in table.columns.items() if names.is_quantity(c))
        return any(names.shares_root(word, name) for name in quantities)

    sought = {term.key for term in words if term.unknown} - values(home)
    verbs = [word for word in sought if word.endswith("ed") and not measures(home, word)]
    found = [
        name
        for name, table in asked.schema.items()
        if _reaches(table, {home.name})
        if (words.has(_HOLDING) and sought & values(table))
        or any(measures(table, v) for v in verbs)
    ]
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
