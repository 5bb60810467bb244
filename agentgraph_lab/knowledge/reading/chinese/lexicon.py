"""The Chinese that the reader knows. Nothing here names a particular table."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import yaml

from agentgraph_lab.chain.language import HAN, language_of

# Pairs of a traditional character and its simplified form.
_PAIRS = (
    "為为爲为麼么麽么嗎吗個个們们這这裡里裏里與与於于從从對对會会將将還还來来沒没請请問问幫帮給给訴诉"
    "總总計计統统數数額额銷销價价單单訂订戶户區区華华東东產产類类別别門门潤润營营業业費费貨货庫库應应"
    "長长漲涨減减變变動动趨趋勢势較较異异響响關关係系聯联週周間间時时後后過过當当現现環环兩两萬万億亿"
    "點点設设樣样幾几佔占條条筆笔項项種种據据顯显導导緣缘釋释歸归調调遲迟誤误達达標标預预測测劃划節节"
    "規规餘余開开發发實实際际體体質质廠厂採采購购運运輸输轉转擊击訪访評评滿满齡龄級级狀状態态員员國国"
    "線线機机錄录詢询匯汇彙汇號号層层驅驱決决說说並并僅仅損损虧亏優优馬马電电網网農农廣广灣湾臺台蘇苏"
)
_SIMPLIFIED = dict(zip(_PAIRS[::2], _PAIRS[1::2], strict=True))
_UNIT = re.compile(r"\s*[(（\[].*[)）\]]$")


@dataclass(frozen=True)
class Token:
    """`english` is what a reader is given for `typed`. `stands_for` is a name found by a guess."""

    tag: str
    english: str
    typed: str = ""
    stands_for: str = ""


@lru_cache(maxsize=65536)
def folded(text: str) -> str:
    """Simplified, half-width and in lower case, with each character still in its place."""

    def fold(character: str) -> str:
        plain = unicodedata.normalize("NFKC", character).lower()
        return _SIMPLIFIED.get(plain, plain) if len(plain) == 1 else character

    return "".join(map(fold, text))


@cache
def words_in(file: str) -> dict[str, Token]:
    text = (Path(__file__).parent / f"{file}.yaml").read_text("utf-8")
    return {
        word: Token(tag, english)
        for tag, entries in yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)).items()
        for english, words in entries.items()
        for word in words.split()
    }


@lru_cache(maxsize=4096)
def spoken(name: str) -> str:
    """A column's name as people say it: without a unit in brackets, or the 是否 of a flag."""
    return folded(_UNIT.sub("", name)).removeprefix("是否")


@lru_cache(maxsize=4096)
def gloss(name: str) -> tuple[str, ...]:
    """English words for what a Chinese name holds, by its end: 平均单价 is an average price."""
    if not HAN.search(name):
        return ()
    text, nouns = spoken(name), words_in("nouns")
    head = next((nouns[text[at:]] for at in range(len(text)) if text[at:] in nouns), None)
    words = tuple(re.split("[ _]", head.english)) if head else ()
    return ("average", *words) if re.match("平均|[人日周月年]均", text) else words


def with_names_apart(question: str, names: Iterable[str]) -> str:
    """For choosing among frames that are not yet profiled: the names and nouns that it holds."""
    if language_of(question) != "zh":
        return question
    text = folded(question)
    nouns = (t.english for word, t in words_in("nouns").items() if len(word) > 1 and word in text)
    return " , ".join([*(name for name in names if spoken(name) in text), *nouns])
