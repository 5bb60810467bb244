"""Orders a question's phrases as an English question of the same kind.

Each kind takes the phrases that it has a place for. All others follow, so none is lost.
"""

import re
from collections.abc import Sequence

from agentgraph_lab.knowledge.reading.chinese.lexicon import Token
from agentgraph_lab.knowledge.reading.chinese.phrases import english, find
from agentgraph_lab.knowledge.reading.vocabulary import among

# These only hold a Chinese sentence together.
_SILENT = among("OF IS WHAT COMMA PIECE BETWEEN WOULD HOWMANY ABOUT APART")
_NAMES = ("MEASURE", "COLUMN", "STATE", "UNKNOWN", "LATIN", "UNIT")
_NAME = f"(?:{'|'.join(_NAMES)})"
_BARE_TIME = re.compile("last|this|next|from|since|after|before|today|yesterday|YTD|.* ago$")
_BOUNDS = {">": "above", "<": "below", ">=": "at least", "<=": "at most"}
_ONGOING = {"rise": "rising", "fall": "falling", "improve": "improving", "worsen": "worsening"}


class Clause:
    """The phrases that have not been given a place yet."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.left = list(tokens)

    def has(self, pattern: str) -> bool:
        return find(pattern, self.left) is not None

    def take(self, pattern: str) -> str:
        """The English of the first match, or of its group if it has one."""
        match = find(pattern, self.left)
        if match is None:
            return ""
        taken = self.left[slice(*match.span(len(match.groups())))]
        del self.left[slice(*match.span())]
        return english(taken)

    def drop(self, *tags: str) -> None:
        self.left = [token for token in self.left if token.tag not in tags]

    def subject(self) -> str:
        """What is measured."""
        measures = self.take("MEASURE (?:AND MEASURE)*")
        if measures and self.has("STATE OF? ROWS"):
            return measures
        state = self.take("STATE") if measures.startswith("number of ") else ""
        return (
            measures.replace("number of", f"number of {state}", 1)
            or self.take("STATE? ROWS")
            or self.take("STATE")
            or self.take("(?:UNKNOWN|LATIN)+ (?!OF (?:UNKNOWN|LATIN))")
        )

    def rest(self) -> str:
        row = [token for token in self.left if token.tag not in _SILENT]
        self.left = []
        before = ["", *(token.tag for token in row)]
        return " ".join(map(_introduced, row, before))


def _introduced(token: Token, before: str) -> str:
    """With the preposition that English wants."""
    text = token.english
    if token.tag == "TIME":
        text = text.replace("start to ", "since ")
        return text if _BARE_TIME.match(text) or before == "AND" else f"in {text}"
    if token.tag in ("VALUE", "UNKNOWN", "STATE") and before not in ("AND", "OR", "WITHOUT"):
        return f"for {text}"
    if token.tag == "TEST":
        return text if before in ("AND", "OR") else f"where {text}"
    return _BOUNDS[text] if token.tag == "BOUND" else text


def sentence(tokens: Sequence[Token]) -> str:
    clause = Clause(tokens)
    kinds = (_what_if, _trend, _compare, _drivers, _change, _ranking, _summary)
    opening = next(text for kind in kinds if (text := kind(clause)) is not None)
    return " ".join(f"{opening} {clause.rest()}".split())


def fragment(tokens: Sequence[Token]) -> str:
    """A reply, such as a period or a metric."""
    return english([token for token in tokens if token.tag not in _SILENT])


def _what_if(clause: Clause) -> str | None:
    implied = clause.has("(?:MOVE|CHANGE|WITHOUT) .* WOULD|MOVE .* AFFECT")
    if not (clause.has("IF") or (implied and not clause.has("WHY"))):
        return None
    tokens = clause.left
    opening = find("IF", tokens)
    start = opening.end() if opening else 0
    # The supposition ends with its last size, or else at the first pause.
    ending = find(".* MOVE|.*? WITHOUT (?:VALUE|AND)+|.*? (?=COMMA|WOULD|$)", tokens[start:])
    end = start + (ending.end() if ending else 0)
    supposed = Clause(tokens[start:end])
    outcome = Clause([*tokens[:start], *tokens[end:]])
    outcome.drop("IF", "WHY", "CHANGE", "AFFECT", "TOWARD")
    changes = []
    while match := find(".*? MOVE|.+", supposed.left):
        change = Clause(supposed.left[: match.end()])
        del supposed.left[: match.end()]
        change.take("^(?:COMMA|AND)+")
        lost = change.take("WITHOUT") and f"we lost {change.take('VALUE (?:AND VALUE)*')}"
        changes.append(f"{lost or change.subject()} {change.take('MOVE|CHANGE')} {change.rest()}")
    clause.left = []
    asked = f"{outcome.subject()} {outcome.rest()}".strip()
    return f"{f'what would happen to {asked}' if asked else 'what'} if {' and '.join(changes)}"


def _trend(clause: Clause) -> str | None:
    if clause.has("WHEN .* CHANGE|CHANGE .* WHEN"):
        clause.drop("WHEN", "START")
        return f"when did {clause.subject()} start to {clause.take('CHANGE')}"
    if clause.has("WHY"):
        clause.drop(*["TREND"] * clause.has("CHANGE"))
        return None
    if clause.has("TREND"):
        focus = clause.take("TREND")
        clause.drop("TREND", "CHANGE", "OR", "RECENT")
        return f"{focus} {'' if focus == 'forecast' else 'of'} {clause.subject()}"
    lasting = any(
        re.match("since|the last|from", t.english) for t in clause.left if t.tag == "TIME"
    )
    if clause.has("CHANGE") and not clause.has("BASE|MOST") and (lasting or not clause.has("TIME")):
        way = _ONGOING.get(clause.take("CHANGE"))
        clause.drop("CHANGE", "OR", "RECENT")
        if column := clause.take("WHICH (COLUMN)"):
            return f"trend of {clause.subject()} by {column}"
        return f"is {clause.subject()} {way}" if way else f"trend of {clause.subject()}"
    return None


def _compare(clause: Clause) -> str | None:
    side = "(?:VALUE|UNKNOWN|LATIN|STATE)"
    if clause.has(f"{side} .* (?:THAN|BOUND) {side}"):
        second = clause.take(f"(?:THAN|BOUND) ({side})")
        first = clause.take(side)
        clause.drop("WHY", "LEVEL", "COMPARE")
        return f"compare {clause.subject()} for {first} vs {second}"
    choice = clause.has(f"{side} (?:AND|OR) {side} .* LEVEL") and clause.has("WHICH|OR")
    if not (choice or clause.has("COMPARE|DIFFER|VALUE AND VALUE .* APART")):
        return None
    if match := find(f"{side} (?:(?:OF? MEASURE)? (?:AND|OR|COMPARE) {side})+", clause.left):
        row = clause.left[slice(*match.span())]
        clause.left[slice(*match.span())] = [token for token in row if token.tag == "MEASURE"]
        sides = [token.english for token in row if find(side, [token])]
        subject = clause.subject()
        clause.left = [token for token in clause.left if token.english != subject]
        clause.drop("COMPARE", "DIFFER", "WHICH", "LEVEL", "WHY")
        return f"compare {subject} for {' vs '.join(sides)}"
    if clause.has("TIME COMPARE TIME"):
        return f"{clause.subject()} in {clause.take('TIME')} vs {clause.take('COMPARE (TIME)')}"
    clause.drop("COMPARE", "DIFFER")
    if clause.has("GROUP|COLUMN") and not clause.has("BASE|TIME AND TIME"):
        group = clause.take("GROUP") or f"by {clause.take('COLUMN')}"
        clause.drop("LEVEL", "WHY")
        return f"does {clause.subject()} differ {group}"
    return f"compare {clause.subject()}"


def _drivers(clause: Clause) -> str | None:
    if not clause.has("FACTORS|AFFECT|DEPEND|LINKED") or clause.has("CHANGE|MOVE"):
        return None
    names = f"{_NAME} (?:AND {_NAME})*"
    if clause.has("FACTORS|(?:WHAT|WHICH) (?:AFFECT|LINKED|TOWARD)|(?:DEPEND|AND) WHAT"):
        opening = f"what affects {clause.subject()}"
        clause.drop("AND", "MOST")
    elif clause.has(f"DEPEND {_NAME}"):
        factor = clause.take(f"DEPEND ({names})")
        opening = f"does {factor} affect {clause.subject()}"
    elif clause.has(f"{_NAME} (?:AFFECT|TOWARD) .* {_NAME}"):
        factor = clause.take(f"({names}) (?:AFFECT|TOWARD)")
        opening = f"does {factor} affect {clause.subject()}"
    elif clause.has(f"{_NAME} AND {_NAME}"):
        first = clause.take(f"({_NAME}) AND")
        opening = f"relationship between {first} and {clause.take(_NAME)}"
    else:
        opening = f"what affects {clause.subject()}"
    clause.drop("FACTORS", "AFFECT", "DEPEND", "LINKED", "TOWARD", "WHICH", "LEVEL")
    return opening


def _change(clause: Clause) -> str | None:
    if not clause.has("WHY|CHANGE|MOVE|BASE|MISS|BOUND PLAN"):
        return None
    column = clause.take("(?:WHICH|WHAT) (COLUMN)")
    clause.drop("WHY", "WHICH", "FACTORS", "AFFECT", "TOWARD", "MOST", "WHOLE", "START")
    subject = clause.subject()
    way = clause.take("(?:NOT|WITHOUT)? (?:CHANGE|MOVE)|MISS").replace("without", "not")
    level = "" if way else clause.take("LEVEL")
    clause.drop(*["LEVEL"] * bool(way))
    did, way = ("didn't", way[4:]) if way.startswith("not ") else ("did", way or "change")
    opening = f"why was {subject} {level}" if level else f"why {did} {subject} {way}"
    return f"{opening} {clause.rest()} by {column}" if column else opening


def _ranking(clause: Clause) -> str | None:
    if not clause.has("MOST|FIRST|RANK"):
        return None
    thing = "(?:COLUMN|UNIT|ROWS|UNKNOWN|LATIN)"
    count = clause.take(f"NUMBER (?={thing})")
    group = clause.take(f"(?:WHICH|WHAT) ({thing})") or clause.take(
        f"(?:(?<=MOST)|(?<=FIRST)) OF? ({thing})"
    )
    group = group or clause.take("COLUMN")
    most, first = clause.take("MOST"), clause.take("FIRST")
    clause.drop("WHICH", "RANK", "BY")
    subject = clause.subject()
    if not group:
        extreme = {"highest": "maximum", "lowest": "minimum"}.get(most, most)
        return f"{first} {count} {extreme or 'rank'} {subject}"
    if size := count or first.partition(" ")[2]:
        end = "bottom" if most == "lowest" or first.startswith("bottom") else "top"
        end = most if most in ("best", "worst") else end
        return f"{end} {size} {group} {'by' * bool(subject)} {subject}"
    if not most:
        return f"rank {group} by {subject}"
    counted = {"highest": "most", "lowest": "fewest"}.get(most, most)
    return f"which {group} has the {most if subject else counted} {subject or 'rows'}"


def _summary(clause: Clause) -> str:
    if whole := clause.take("WHOLE"):
        clause.drop("WHICH")
        return f"{whole} {clause.subject() or clause.take('COLUMN')}"
    if clause.has("LIST|WHICH") and not clause.has("GROUP"):
        clause.drop("LIST", "WHICH")
        return f"list {clause.take('COLUMN|STATE? ROWS')} {clause.subject()}"
    clause.drop("LIST")
    follows = clause.has("ABOUT") and not clause.has("HOWMANY|WHAT")
    counts = clause.has("HOWMANY") and not clause.has("MEASURE|UNKNOWN|LATIN")
    subject = clause.subject()
    if counts:
        clause.drop("AGGREGATE")
        return f"how many {subject or 'rows'}"
    return f"{'what about' if follows or not subject else 'what is'} {subject}"
