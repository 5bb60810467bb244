"""Rewords statistics that sound like a change or a comparison, before a reader is chosen."""

import re

from agentgraph_lab.knowledge.reading import names
from agentgraph_lab.knowledge.reading.words import split, squash
from agentgraph_lab.knowledge.schema import Schema

_DEVIATION = re.compile(r"\b(?:standard deviations?|std\.? ?dev|stdev)\b(?![(\"`])", re.IGNORECASE)
# "Is there a difference" asks for a test, not for a figure.
_DIFFERENCE = re.compile(
    r"(?<!\ba )(?<!\bany )(?<!significant )\b(?:difference|gap) between (?:the )?"
    r"(?P<left>[\w ]+?) and (?:the )?(?P<rest>.+)",
    re.IGNORECASE,
)
_LONGEST_NAME = 4


def in_plain_words(question: str, schema: Schema) -> str:
    columns = (squash(name) for table in schema.values() for name in table.columns)
    if (found := _DEVIATION.search(question)) and not any(squash(found[0]) in c for c in columns):
        question = _DEVIATION.sub("stddev", question)
    found = _DIFFERENCE.search(question)
    if found and _are_quantities(found["left"], found["rest"], schema):
        lead = question[: found.start()]
        # Without it, "minus" would leave the sentence with no word that asks for a figure.
        return f"{lead or 'what is '}{found['left']} minus {found['rest']}"
    return question


def _are_quantities(left: str, rest: str, schema: Schema) -> bool:
    """Whether `left`, and the first words of `rest`, name two quantities of one table."""
    first, later = ([term.key for term in split(text)] for text in (left, rest))
    runs = [later[:length] for length in range(min(_LONGEST_NAME, len(later)), 0, -1)]
    for table in schema.values():
        held = {squash(value) for value in table.text_values}
        if not first or "".join(first) in held:
            continue
        fits = [names.match_names(run, names.quantities(table)) for run in (first, *runs)]
        (fit, own), *others = fits
        if fit >= names.Fit.QUALIFIER and any(
            other >= names.Fit.QUALIFIER and columns != own for other, columns in others
        ):
            return True
    return False
