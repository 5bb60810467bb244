"""Cuts a Chinese question into the words of the data, the lexicon and the calendar."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from agentgraph_lab.chain.language import HAN
from agentgraph_lab.knowledge.reading.chinese.data_words import as_name
from agentgraph_lab.knowledge.reading.chinese.dates import figures_at
from agentgraph_lab.knowledge.reading.chinese.lexicon import Token, folded, words_in

LONGEST_WORD = 40
_QUOTED = re.compile(r'"([^"]+)"|“([^”]+)”|「([^」]+)」|‘([^’]+)’|`([^`]+)`|\'([^\']+)\'')
_LATIN = re.compile(r"(?:sum|avg|count|median|min|max)\([^()]*\)|[0-9]*[a-z_][a-z0-9_]*")
_STOPS = frozenset(",;:。.?!")
# What each piece costs. The cheapest cut has the fewest strange characters, then the fewest words.
_OWN, _KNOWN, _STRANGE = 10, 11, 30
# These stand between words. Any other single character may be part of a strange word beside it.
_PARTICLES = frozenset("的了吗呢和与及或在按比是为有各每对到从率数、")


def segment(text: str, own: Mapping[str, Token], everyday: Mapping[str, Token]) -> list[Token]:
    """What cannot be placed is kept, with the tag UNKNOWN."""
    plain = folded(text)
    # For each place: the cost of the best cut up to it, and that cut's last piece.
    best: dict[int, tuple[int, int, Token]] = {0: (0, 0, Token("", ""))}
    for start in range(len(text)):
        if start not in best:
            continue
        for end, cost, token in _pieces(text, plain, start, own, everyday):
            total = best[start][0] + cost
            if not _splits_a_word(plain, end) and (end not in best or total <= best[end][0]):
                best[end] = (total, start, token)
    tokens, end = [], len(text)
    while end:
        _, start, token = best[end]
        tokens.append(replace(token, typed=text[start:end]))
        end = start
    return [t for t in _strange_runs(_settled(tokens[::-1])) if t.tag != "SPACE"]


def _splits_a_word(plain: str, place: int) -> bool:
    return bool(re.fullmatch("[a-z_]{2}|[0-9]{2}", plain[place - 1 : place + 1]))


def _pieces(
    text: str, plain: str, start: int, own: Mapping[str, Token], everyday: Mapping[str, Token]
) -> Iterator[tuple[int, int, Token]]:
    """Of pieces that cost the same, the later is taken."""
    first, grammar = plain[start], words_in("grammar")
    run = re.compile("[0-9]+|[a-z_]+|.", re.DOTALL).match(plain, start)
    assert run is not None
    yield run.end(), _STRANGE, Token("UNKNOWN", run[0])
    if first.isspace() or first in _STOPS:
        yield start + 1, 0, Token("SPACE" if first.isspace() else "COMMA", "")
    if latin := _LATIN.match(plain, start):
        yield latin.end(), _KNOWN + 1, Token("LATIN", _half_width(text[start : latin.end()]))
    if quoted := _QUOTED.match(text, start):
        inner = quoted[quoted.lastindex or 0]
        tag = own[folded(inner)].tag if folded(inner) in own else "VALUE"
        yield quoted.end(), 0, Token(tag, f'"{inner}"')
    for end in range(start + 1, min(start + LONGEST_WORD, len(text)) + 1):
        word = plain[start:end]
        if known := everyday.get(word) or grammar.get(word):
            yield end, _KNOWN, known
        if word in own:
            yield end, _OWN, own[word]
    for end, token in figures_at(plain, start):
        yield end, _OWN - 1 if token.tag == "TIME" else _KNOWN, token


def _half_width(text: str) -> str:
    return "".join(chr(ord(c) - 0xFEE0) if 0xFF00 < ord(c) < 0xFF5F else c for c in text)


def _settled(tokens: list[Token]) -> list[Token]:
    """A value such as 高 or 其他 needs a sign that it is not the plain word."""
    grammar, settled = words_in("grammar"), []
    for place, token in enumerate(tokens):
        word = grammar.get(folded(token.typed))
        near = {t.tag for t in tokens[max(place - 1, 0) : place + 2]}
        labelled = bool(near & {"COLUMN", "IS", "ROWS"})
        plain = word and token.tag == "VALUE" and len(token.typed) == 1 and not labelled
        settled.append(replace(word, typed=token.typed) if word and plain else token)
    return settled


def _strange_runs(tokens: list[Token]) -> list[Token]:
    """华中 is asked about as a whole, though 中 alone is a word."""

    def is_loose(token: Token) -> bool:
        single = len(token.typed) == 1 and bool(HAN.match(token.typed))
        return token.tag == "UNKNOWN" or (single and folded(token.typed) not in _PARTICLES)

    result: list[Token] = []
    run: list[Token] = []
    for token in (*tokens, Token("SPACE", "")):
        if is_loose(token):
            run.append(token)
            continue
        if any(each.tag == "UNKNOWN" for each in run):
            typed = "".join(each.typed for each in run)
            run = [Token("UNKNOWN", as_name(typed) if HAN.search(typed) else folded(typed), typed)]
        result += [*run, token]
        run = []
    return result
