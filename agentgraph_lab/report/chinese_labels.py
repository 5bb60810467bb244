"""The labels and choices that readers build in English, in Chinese.

A label is taken apart by the few forms that readers use. The data's own text is left as it is.
"""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import yaml

from agentgraph_lab.knowledge.reading.chinese.lexicon import words_in
from agentgraph_lab.knowledge.reading.words import root
from agentgraph_lab.report.chinese_dates import period_in_chinese

# Arguments that quote a person, an error or the data.
_VERBATIM = frozenset(
    {"word", "phrase", "clause", "value", "values", "text", "reply", "reason", "error", "problem"}
    | {"filter", "table", "step", "pattern", "own_pattern", "cells", "terms", "understood"}
)
# Arguments that hold a reader's label. Any other may hold a value, so only sure forms are read.
_LABELS = frozenset(
    {"metric", "metrics", "subject", "title", "where", "dimensions", "by", "groups", "across"}
    | {"changes", "factors", "factor", "held", "meaning", "also", "having", "within", "leader"}
    | {"order", "grain", "unit", "move", "time", "expected", "baseline", "describe", "unusual"}
    | {"sort", "choice"}
)
_DEEPEST = 12
_TEST = r"(?: [=<>≥≤] | is | from \S+ to )"

# In a wording, {1} is the first group in Chinese, and {v1} that group as a list of values.
_CONDITIONS = (
    (rf"(.+?{_TEST}.+?)(?: and|,) (.+{_TEST}.+)", "{1} 且 {2}"),
    (rf"(.+?{_TEST}.+?) or (.+{_TEST}.+)", "{1} 或 {2}"),
    (r"(.+) is missing", "{1}为空"),
    (r"(.+) is present", "{1}非空"),
    (r"(.+?) ([=<>≥≤]) (.+)", "{1} {2} {v3}"),
)
_BANDS = (
    (r"(.+ )?(-?\d\S*) to under (-?\d\S*)", "{1}{2}至{3}（不含）"),
    (r"(.+ )?under (-?\d\S*)", "{1}低于{2}"),
    (r"(.+ )?(-?\d\S*) or more", "{1}{2}及以上"),
)
_SURE_FORMS = (
    (r"(.+?) → (.+)", "{1} → {2}"),
    (r"(.+?): (.+ = .+)", "{1}：{2}"),
    (r"one row(.*)", "单行数据{1}"),
    (r"(\d+) rows", "{1}行"),
    (r"step from (\d{4}-.+)", "自{1}起突变"),
    (r"spike at (\d{4}-.+)", "{1}的尖峰"),
    (r"mix of (.+)", "{1}的结构"),
    *_CONDITIONS,
    *_BANDS,
)
_FORMS = (
    (r"explain the change in (.+)", "解释{1}的变化"),
    (r"compare all rows with (.+)", "将全部行与{1}比较"),
    (r"keep (.+) in", "保留{1}"),
    (r"each (.+)'s total", "每个{1}的合计"),
    (r"the single (.+)", "单个{1}值"),
    (r"the total divided by the number of (.+)s", "总和除以{1}的个数"),
    (r"the average for each (.+)", "每个{1}各自的平均值"),
    (r"the share of each group's rows that have (.+)", "各组中{1}的行所占比例"),
    (r"how rows with (.+) split", "{1}的行在各组间的分布"),
    (r"(?:only )?rows where (.+)", "{1}的行"),
    (r"`(.+)` is true", "{1}为真"),
    (r"`(.+)` is false", "{1}为假"),
    (r"`(.+)` is above 0", "{1}大于0"),
    (r"`(.+)` is (?!missing|present)(.+)", "{1}为{v2}"),
    (r"`(.+)`", "{1}"),
    (r"(.+?) by (.+)", "按{2}统计的{1}"),
    (r"(.+?) against (.+)", "{v1} 对比 {v2}"),
    (r"(.+ [+−]\d\S*(?: .+?)?) and (.+ [+−]\d.*|without .+)", "{1}，{2}"),
    (r"without (.+)", "去掉{1}的行"),
    (r"share of (.+?) where (.+)", "{2}的{1}占比"),
    (r"share of (.+) in (.*\d{4})", "{2}的{1}占比"),
    (r"(.+?) where (.+)", "{1}（{2}）"),
    (r"(.+) in each row", "每行{1}"),
    (r"(.+) ([+−]\d\S*)", "{1} {2}"),
    *_CONDITIONS,
    (r"(.+?) is not (.+)", "{1} ≠ {v2}"),
    (r"(.+) from (-?\d\S*) to (-?\d\S*)", "{1}在{2}至{3}之间"),
    *_BANDS,
    (r"not (.+)", "非{1}"),
    (r"\((.+)\)", "（{1}）"),
    (r"(.+?), (.+)", "{1}、{2}"),
    (r"(.+?) and (.+)", "{1}和{2}"),
    (r"(.+) (/|×|-|\+) (.+)", "{1} {2} {3}"),
    (r"(.+) minus (.+)", "{1}减{2}"),
    (r"(.+) per (.+)", "每{2}{1}"),
    (r"share of (.+)", "{1}占比"),
    (r"number of distinct (.+)", "{1}的去重数"),
    (r"number of (.+)|(.+) count", "{1}{2}数"),
    (r"(?:是否)?(.+) (?:rate|ratio)", "{1}率"),
    (r"(.+) (?:share|percentage)", "{1}占比"),
    (r"([\d.]+)(?:st|nd|rd|th) percentile of (.+)", "{2}的第{1}百分位数"),
    (r"average (.+)", "平均{1}"),
    (r"total (.+)", "{1}总和"),
    (r"median (.+)", "{1}中位数"),
    (r"standard deviation of (.+)", "{1}标准差"),
    (r"maximum (.+)", "{1}最大值"),
    (r"minimum (.+)", "{1}最小值"),
    (r"(?:是否)?(.+) (orders|rows|tickets|flights|transactions|requests)", "{1}{2}"),
)


@cache
def _fixed() -> dict[str, dict[str, str]]:
    text = Path(__file__).with_suffix(".yaml").read_text("utf-8")
    return dict(yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)))


@cache
def _nouns() -> dict[str, str]:
    """The first Chinese word for each English noun that the reader knows."""
    entries = reversed(words_in("nouns").items())
    return {root(token.english): word for word, token in entries if token.tag != "ENDING"}


def in_chinese(text: str, argument: str, names: Mapping[str, str]) -> str:
    """`argument` is the name under which a message takes the text."""
    if argument in _VERBATIM:
        return text
    if argument in ("period", "baseline", "periods", "data") and re.fullmatch(r"\d{4}", text):
        return f"{text}年"
    return _label(text, names, argument in _LABELS, _DEEPEST)


def _label(text: str, names: Mapping[str, str], surely: bool, depth: int) -> str:
    word = text.strip()
    known = names.get(word) or _fixed()["phrases"].get(word) or period_in_chinese(word)
    if surely and not known:
        known = _fixed()["words"].get(word) or _nouns().get(root(word))
    if known or not depth:
        return known or text
    for pattern, wording in _FORMS if surely else _SURE_FORMS:
        if match := re.fullmatch(pattern, text):
            parts = match.groups("")
            labels = (_label(part, names, surely, depth - 1) for part in parts)
            values = {f"v{n}": _values(part, names) for n, part in enumerate(parts, 1)}
            return wording.format("", *labels, **values)
    return text


def _values(text: str, names: Mapping[str, str]) -> str:
    """Only values that the data is known to hold are taken to be a list."""
    if text in names:
        return text
    for link, chinese in ((", | or ", "或"), (" against ", " 对比 ")):
        values = re.split(link, text)
        if len(values) > 1 and all(value in names or value.isdecimal() for value in values):
            return chinese.join(values)
    return _label(text, names, False, 1)
