"""What the data and its workspace call things, and the everyday words that lead to those."""

import re
from collections.abc import Callable, Iterator

from agentgraph_lab.chain.language import HAN
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.reading import names
from agentgraph_lab.knowledge.reading.chinese.lexicon import Token, folded, gloss, spoken, words_in
from agentgraph_lab.knowledge.reading.words import singular
from agentgraph_lab.knowledge.schema import Column, Schema

# Measures that are a ratio of two others, for data that has only those.
_RATIOS = {
    "客单价": ("销售额", "订单"),
    "利润率": ("利润", "销售额"),
    "毛利率": ("毛利", "销售额"),
    "点击率": ("点击量", "曝光量"),
}
_NAMING = ("名称", "姓名", "名", "编号", "号", "编码", "id", "_id")


def as_name(text: str) -> str:
    """In quotes where a reader would take it apart."""
    return text if re.fullmatch(r"[^\W\d][\w ]*", text) or '"' in text else f'"{text}"'


def own_words(schema: Schema, domain: Domain) -> dict[str, Token]:
    """By their folded spelling. A metric comes before a column, and that before a value."""
    found: dict[str, Token] = {}
    columns = [column for table in schema.values() for column in table.columns.values()]
    for tag, word in _declared(schema, domain, columns):
        for spelling in (folded(word), folded(word).replace("_", " ")):
            found.setdefault(spelling, Token(tag, as_name(word)))
    for column in columns:
        name = column.reach.column if column.reach else column.name
        found.setdefault(spoken(name), Token(_tag(column), as_name(name)))
        for value in _texts(column):
            # The status 已退货 is what 退货 asks about.
            found.setdefault(folded(value).removeprefix("已"), Token("VALUE", as_name(value)))
    return {word: token for word, token in found.items() if word.strip() and not word.isdecimal()}


def _declared(schema: Schema, domain: Domain, columns: list[Column]) -> Iterator[tuple[str, str]]:
    for name, metric in domain.metrics.items():
        yield from (("MEASURE", word) for word in (name, *metric.synonyms))
    for name, term in domain.terms.items():
        yield from (("VALUE", word) for word in (name, *term.synonyms))
    for column in columns:
        name = column.reach.column if column.reach else column.name
        yield from ((_tag(column), word) for word in (name, *column.meaning.synonyms))
    for column in columns:
        synonyms = (word for words in column.meaning.values.values() for word in words)
        yield from (("VALUE", word) for word in (*_texts(column), *synonyms))
    for table in schema.values():
        yield from (("ROWS", word) for word in (table.name, *table.synonyms))


def _texts(column: Column) -> list[str]:
    labelled = column.type == "text" and column.role != "time" and not names.true_value(column)
    return [str(value) for value in column.values] if labelled else []


def _tag(column: Column) -> str:
    if names.is_quantity(column):
        return "MEASURE"
    return "COLUMN" if names.true_value(column) is None else "STATE"


def everyday_words(schema: Schema) -> dict[str, Token]:
    """Each leads to the one Chinese column that it fits, or else to its English."""
    columns = {
        name: column
        for table in schema.values()
        for name, column in table.own_columns.items()
        if HAN.search(name)
    }
    found = {
        word: _grounded(word, token, columns)
        for word, token in words_in("nouns").items()
        if token.tag != "ENDING"
    }
    for word, (top, bottom) in _RATIOS.items():
        if found[top].stands_for and not found[word].stands_for:
            found[word] = Token("MEASURE", f"{found[top].english} per {found[bottom].english}")
    return found


def _grounded(word: str, token: Token, columns: dict[str, Column]) -> Token:
    english = tuple(re.split("[ _]", token.english))
    alike = [other for other, noun in words_in("nouns").items() if noun.english == token.english]
    if token.tag == "ROWS":
        return _counted(alike, token, columns)
    ways: tuple[Callable[[str], bool], ...] = (
        lambda name: spoken(name) in alike,
        lambda name: spoken(name) in {noun + end for noun in alike for end in _NAMING[:3]},
        lambda name: spoken(name) in {noun + end for noun in alike for end in _NAMING},
        lambda name: spoken(name).endswith(word),
        lambda name: gloss(name)[-len(english) :] == english,
        lambda name: english == ("revenue",) and spoken(name) in ("金额", "订单金额", "总金额"),
        lambda name: english == ("quantity",) and spoken(name) == "数量",
    )
    for fits in ways:
        fitting = [name for name in columns if fits(name)]
        if len(fitting) == 1:
            return Token(_tag(columns[fitting[0]]), as_name(fitting[0]), stands_for=fitting[0])
        if fitting:
            return Token(token.tag, word)
    return token


def _counted(nouns: list[str], token: Token, columns: dict[str, Column]) -> Token:
    """Orders are the rows, unless a column counts them or an order has several rows."""
    for name, column in columns.items():
        if spoken(name) in {noun + end for noun in nouns for end in ("数", "量", "数量")}:
            return Token("MEASURE", as_name(name), stands_for=name)
        named = spoken(name) in {noun + end for noun in nouns for end in _NAMING[3:]}
        if named and singular(token.english) != "row" and column.role != "id":
            return Token("COLUMN", as_name(name), stands_for=name)
    return token
