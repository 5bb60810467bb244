"""Matching texts by their words and character n-grams, which needs no model and no spaces."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from agentgraph_lab.knowledge.reading.words import root

# Scripts that put no space between words: kana, Chinese characters, Hangul and Thai.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u0e00-\u0e7f"
_RUNS = re.compile(rf"([{_UNSPACED}]+)|([^\W_{_UNSPACED}]+)")
_FILLER = frozenset(
    re.findall(
        r"\w+",
        "a an and are as at be been by did do does for from had has have in is it its of on or our "
        "s so that the their there these this to was we were with",
    )
)
# Nearly every question has one, so they only break ties.
_ASKING = frozenset(("why", "what", "which", "how", "who", "when", "where", "many", "much"))
_ASKING_UNSPACED = re.compile("为什么|为何|什么|多少|哪些|哪个|怎么|如何|[的了吗呢是]")


def words(text: str) -> list[str]:
    """In lower case, with `unit_price` and `UnitPrice` split. Unspaced script stays in runs."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", text))
    runs = _RUNS.findall(_ASKING_UNSPACED.sub(" ", text).casefold())
    return [run or word for run, word in runs if word not in _FILLER]


def is_unspaced(text: str) -> bool:
    return re.search(f"[{_UNSPACED}]", text) is not None


@lru_cache(maxsize=20_000)
def _features(text: str) -> dict[str, float]:
    counts: Counter[str] = Counter()
    weights: dict[str, float] = {}
    for word in words(text):
        if is_unspaced(word):
            found = dict.fromkeys(word, 0.4) | dict.fromkeys(_grams(word, 2), 1.0)
        elif word in _ASKING:
            found = {word: 0.3}
        else:
            # Together the n-grams weigh as much as the root, which "delays" and "delayed" share.
            grams = _grams(f"<{word}>", 4)
            found = {f"#{gram}": len(grams) ** -0.5 for gram in grams} | {root(word): 1.0}
        counts.update(found.keys())
        weights |= found
    return {key: weights[key] * (1 + math.log(count)) for key, count in counts.items()}


def character_pairs(run: str) -> set[str]:
    """What stands for words where there are no spaces."""
    return set(_grams(run, 2) or [run])


def _grams(text: str, size: int) -> list[str]:
    return [text[start : start + size] for start in range(len(text) - size + 1)]


def similarities(question: str, texts: Sequence[str]) -> list[float]:
    """The TF-IDF cosine of the question with each text, from 0 to 1."""
    documents = [_features(text) for text in texts]
    holding = Counter(key for document in documents for key in document)

    def weighted(features: dict[str, float]) -> dict[str, float]:
        # A word that no text has counts as a rare one, not as rarer than any.
        return {
            key: value * math.log(1 + (len(texts) + 1) / max(holding[key], 1))
            for key, value in features.items()
        }

    asked = weighted(_features(question))
    scores = []
    for document in documents:
        if shared := sorted(asked.keys() & document.keys()):
            known = weighted(document)
            product = sum(asked[key] * known[key] for key in shared)
            scores.append(product / math.hypot(*asked.values()) / math.hypot(*known.values()))
        else:
            scores.append(0.0)
    return scores


def mentions(text: str, phrase: str) -> bool:
    """Whether the phrase is in the text, plurals and case aside."""
    wanted = _joined(phrase)
    if is_unspaced(wanted):
        return wanted.strip() in _joined(text)
    return bool(wanted.strip()) and wanted in _joined(text)


@lru_cache(maxsize=20_000)
def _joined(text: str) -> str:
    return f" {' '.join(word.removesuffix('s') for word in words(text))} "
