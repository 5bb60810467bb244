"""Joins tokens into phrases, each in English word order."""

import re
from collections.abc import Sequence
from functools import cache

from agentgraph_lab.knowledge.reading.chinese.lexicon import Token, words_in

# Unicode's private area, where no character means anything to a regular expression.
_FIRST_SIGN = 0xE000
_ANY = "(?:MEASURE|COLUMN|ROWS|STATE|UNKNOWN|LATIN)"
_THING = "(?:COLUMN|ROWS|UNKNOWN|LATIN)"
_QUANTITY = "(?:MEASURE|UNKNOWN|LATIN)"
_SIZE = "(?:NUMBER|PERCENT)"
_SPLIT = "(?:COLUMN|UNIT|UNKNOWN|LATIN|STATE)"
_UNSPLIT = "(?<!WHICH)(?<!BY)(?<!EACH)"
_UNRANKED = f"{_UNSPLIT} (?<!MOST OF) (?<!FIRST) (?<!NUMBER)"
# A pattern of tags, the tag of what it makes, and its English, in which {1} is the first group.
# They are applied in this order, each until it no longer matches.
_RULES = (
    ("(TOP) (NUMBER) PIECE? OF?", "FIRST", "{1} {2}"),
    ("(NUMBER) PIECE (COLUMN) (?=OF|MEASURE)", "VALUE", "{2} {1}"),
    ("(NUMBER) PIECE", "NUMBER", "{1}"),
    ("(HOWMANY|WHICH) PIECE", "", "{1}"),
    ("(?<!OF) (NUMBER) (UNIT)", "NUMBER", "{1} {2}s"),
    ("(TIME) TO (TIME) BETWEEN?", "TIME", "from {1} to {2}"),
    ("(TIME) (SINCE|START)", "TIME", "{2} {1}"),
    ("(?:WITHOUT|NOT) (STATE) (?=OF|ROWS|MEASURE)", "FILTER", "excluding {1}"),
    # Measures
    (f"{_UNSPLIT} ({_THING}) OF? AGGREGATE? COUNT", "MEASURE", "number of {1}"),
    ("(STATE) COUNT", "MEASURE", "number of {1} rows"),
    ("(MEASURE) COUNT", "MEASURE", "{1}"),
    ("COUNT", "MEASURE", "quantity"),
    (f"({_ANY}|VALUE) RATE", "MEASURE", "{1} rate"),
    (f"(MEASURE) (MINUS|OVER) ({_QUANTITY})", "MEASURE", "{1} {2} {3}"),
    # Conditions
    (f"({_ANY}) (NUMBER) (?:TO|AND) (NUMBER) BETWEEN?", "TEST", "{1} between {2} and {3}"),
    (f"({_ANY}) (BOUND) ({_SIZE})", "TEST", "{1} {2} {3}"),
    (f"({_ANY}) ({_SIZE}) (ONWARD)", "TEST", "{1} {3} {2}"),
    (f"({_ANY}) (EMPTY)", "TEST", "{1} {2}"),
    (f"(COLUMN|MEASURE) IS ({_SIZE}) (?=OF)", "TEST", "{1} = {2}"),
    ("(COLUMN) IS? (NUMBER)", "VALUE", "{1} {2}"),
    (f"{_UNSPLIT} (COLUMN) IS (VALUE|UNKNOWN|LATIN)", "VALUE", "{1} {2}"),
    (f"{_UNSPLIT} (COLUMN) EXCEPT (VALUE)", "FILTER", "excluding {1} {2}"),
    (f"{_UNRANKED} (VALUE|LATIN) (COLUMN)", "VALUE", "{1} {2}"),
    (f"{_UNRANKED} (UNKNOWN) COLUMN", "VALUE", "{1}"),
    ("(REST) COLUMN?", "VALUE", "{1}"),
    ("(?<=EXCEPT) (VALUE) (?:AND|OR) (VALUE)", "VALUE", "{1} and {2}"),
    ("EXCEPT (VALUE|STATE|UNKNOWN|LATIN|TIME) OUTSIDE?", "FILTER", "excluding {1}"),
    ("((?:VALUE AND)* VALUE) OUTSIDE", "FILTER", "excluding {1}"),
    # Shares and aggregates
    ("(VALUE) OF? (MEASURE) OF? SHARE", "MEASURE", "share of {2} from {1}"),
    ("(VALUE|STATE) OF? (ROWS) OF? SHARE", "MEASURE", "share of {1} {2}"),
    ("(VALUE|STATE|UNKNOWN) OF? SHARE", "MEASURE", "share of {1} rows"),
    ("(TEST) OF? (ROWS) OF? SHARE", "MEASURE", "share of {2} with {1}"),
    ("(MEASURE|ROWS) OF? SHARE", "MEASURE", "share of {1}"),
    ("AGGREGATE EACH (ROWS|COLUMN) OF? (MEASURE)", "MEASURE", "average {2} per {1}"),
    ("EACH (ROWS) OF? AGGREGATE? (MEASURE)", "MEASURE", "{2} per {1}"),
    (f"(AGGREGATE) OF? ({_QUANTITY})", "MEASURE", "{1} {2}"),
    (f"({_QUANTITY}) OF? (AGGREGATE)", "MEASURE", "{2} {1}"),
    ("AGGREGATE? HOWMANY (STATE|VALUE)? (COLUMN|ROWS|UNKNOWN)", "MEASURE", "number of {1} {2}"),
    ("(ROWS|COLUMN) AGGREGATE? HOWMANY PIECE?", "MEASURE", "number of {1}"),
    # Splits and baselines
    (f"(?:BY|EACH) ({_SPLIT}|MEASURE (?=AND|MEASURE))", "GROUP", "by {1}"),
    (f"(GROUP) (?:AND|(?=COLUMN)) ({_SPLIT})", "GROUP", "{1} and {2}"),
    ("THAN (TIME) COMPARE?", "BASE", "compared with {1}"),
    ("AND (TIME) COMPARE", "BASE", "compared with {1}"),
    ("(?:THAN|AND) (PLAN) COMPARE?", "BASE", "against {1}"),
    ("(MISS) (PLAN)", "MISS", "{1} the {2}"),
    ("(CHANGE) (TO|IS) (NUMBER|PERCENT)", "MOVE", "{1} to {3}"),
    (f"(CHANGE) ({_SIZE})", "MOVE", "{1} by {2}"),
)


@cache
def _tags() -> list[str]:
    listed = {token.tag for file in ("grammar", "nouns") for token in words_in(file).values()}
    made = {tag for _, tag, _ in _RULES}
    return sorted(listed | made | {"PERCENT", "UNKNOWN", "LATIN", "COMMA"})


@cache
def _sign(tag: str) -> str:
    """One character for each tag, so that a regular expression can match a row of them."""
    return chr(_FIRST_SIGN + _tags().index(tag))


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(re.sub("[A-Z]{2,}", lambda tag: _sign(tag[0]), pattern).replace(" ", ""))


def find(pattern: str, tokens: Sequence[Token]) -> re.Match[str] | None:
    """Places in the match are places among the tokens."""
    return _compiled(pattern).search("".join(_sign(token.tag) for token in tokens))


def english(tokens: Sequence[Token]) -> str:
    return " ".join(token.english for token in tokens if token.english)


def phrases(tokens: Sequence[Token]) -> list[Token]:
    """A rule with no tag keeps that of its first token."""
    row = [token for token in tokens if token.tag != "FILLER"]
    for pattern, tag, wording in _RULES:
        while match := find(pattern, row):
            start, end = match.span()
            groups = (english(row[slice(*match.span(n))]) for n in range(len(match.groups()) + 1))
            typed = "".join(token.typed for token in row[start:end])
            row[start:end] = [Token(tag or row[start].tag, wording.format(*groups), typed)]
    return row
