"""Finds the words that a workspace defines: metrics, terms, and synonyms of names and values."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from agentgraph_lab.knowledge.reading import trees
from agentgraph_lab.knowledge.reading.words import Term, joined, singular, squash
from agentgraph_lab.knowledge.schema import Table

Meanings = dict[str, Term]


def meanings_of(table: Table) -> Meanings:
    """What each defined word stands for, by its key. A metric comes before a column."""
    found: Meanings = {}
    for words, term in _defined(table):
        for word in words:
            known = found.setdefault(singular(squash(word)), term)
            if _hops(term, table) > _hops(known, table):
                continue
            if known.columns and term.columns:
                columns = tuple(dict.fromkeys(known.columns + term.columns))
                found[singular(squash(word))] = replace(known, columns=columns)
            elif known.values and term.values:
                values = tuple(dict.fromkeys(known.values + term.values))
                found[singular(squash(word))] = replace(known, values=values)
    return found


def _hops(term: Term, table: Table) -> int:
    """How many joins away the term's first column is."""
    named = [*term.columns, *(name for name, _ in term.values)]
    reach = table.columns[named[0]].reach if named else None
    return len(reach.path) if reach else 0


def read_defined(
    meanings: Meanings, ahead: Sequence[Term], at_least: int
) -> tuple[int, Term] | None:
    """The longest run of words that has a definition, and how many words that is."""
    for length in range(len(ahead) if meanings else 0, at_least - 1, -1):
        window = ahead[:length]
        if "symbol" in (window[0].kind, window[-1].kind):
            continue
        typed = joined(window)
        if known := meanings.get(singular(typed.key)):
            meaning = known.meaning and known.meaning.copy()
            spelling = {"text": typed.text, "key": typed.key, "spaced": typed.spaced}
            return length, replace(known, meaning=meaning, **spelling)  # type: ignore[arg-type]
    return None


def _defined(table: Table) -> Iterator[tuple[Sequence[str], Term]]:
    blank = Term("", "", "word", named=True)
    for name, metric in table.metrics.items():
        tree = trees.parse(metric.sql, table, f"The metric {name}")
        yield (name, *metric.synonyms), replace(blank, meaning=tree, label=metric.label)
    for name, term in table.terms.items():
        tree = trees.parse(term.where, table, f"The term {name}")
        yield (name, *term.synonyms), replace(blank, meaning=tree)
    for column in table.columns.values():
        if column.meaning.synonyms:
            yield column.meaning.synonyms, replace(blank, columns=(column.name,))
        held = {str(value): value for value in column.values} if column.meaning.values else {}
        for value, words in column.meaning.values.items():
            yield words, replace(blank, values=((column.name, held.get(value, value)),))
    yield table.synonyms, replace(blank, rows=True)
