"""Which algorithm a question asks for, in English or Chinese, and the words that it leaves."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from agentgraph_lab.knowledge.questions.common import NUMBER_WORDS
from agentgraph_lab.sources.names import words

NUMBERS = NUMBER_WORDS | {"a": 1}

_LONGEST = 500
_COUNT = rf"\d{{1,6}}|{'|'.join(NUMBERS)}"
_HOPS = r"(?:hops?|steps?|links?|edges?|degrees?(?: of separation)?)"
_ENDS = r"(?:(?P<arrow>from) |between )(?P<start>.+) (?:to|and) (?P<end>.+)"
_ENDS_ZH = r"(?P<arrow>从)?(?P<start>.+)(?:到|至|和|与)(?P<end>.+?)(?:之间)?"
_LINKED = "(?:connected|linked|related)"
NOT_OFFERED = "not offered"


def _own_group(group: str, chinese: str) -> tuple[str, ...]:
    return (
        rf"\b(?:which|what) (?P<plain>{group}) (?:is|does) (?P<near>.+) (?:in|belong to|part of)$",
        rf"\b(?:the|same) (?P<plain>{group}) (?:of|as|containing) (?P<near>.+)",
        rf"^(?P<near>.+?)(?:在|属于)哪个(?P<plain>{chinese})",
    )


# Each algorithm with its wordings. In one that is `plain`, only the data can say that it is meant.
_WORDINGS = {
    NOT_OFFERED: (
        r"\b(?:betweenness|closeness|eigenvector|katz|harmonic) centrality\b|\bbetweenness\b"
        r"|\bleast central\b|(?:介数|中介|接近|特征向量)中心性",
    ),
    "shortest_path": (
        r"\b(?:shortest (?:path|route|way|chain|connection)s?|how many hops"
        rf"|degrees of separation)\b(?P<rest>.*?){_ENDS}",
        rf"\b(?P<plain>path|route|connection|how (?:to|(?:do|can) \w+) get)s? {_ENDS}",
        rf"^(?P<plain>is|are) (?P<start>.+?) (?:directly )?{_LINKED} (?:to|with) (?P<end>.+)",
        rf"^(?P<plain>are) (?P<start>.+) and (?P<end>.+?) (?:directly )?{_LINKED}$",
        r"^(?P<plain>can) (?P<start>.+) (?P<arrow>reach) (?P<end>.+)",
        rf"\bhow (?P<plain>is|are) (?P<start>.+) {_LINKED} (?:to|with) (?P<end>.+)",
        rf"\bhow (?P<plain>are) (?P<start>.+) and (?P<end>.+) {_LINKED}",
        rf"^(?:请|找出|查找|找|求)*{_ENDS_ZH}的?最短(?:路径|路线)",
        r"\bshortest paths?\b|最短路径",
    ),
    "k_hop": (
        rf"\b(?:within|up to|at most) (?P<hops>{_COUNT})[ -]{_HOPS} (?:away )?(?:of|from"
        r"|around) (?P<start>.+)",
        rf"\b(?P<hops>{_COUNT})[ -]hops? (?:neighbou?r(?:hood|s)? (?:of|around)"
        r"|(?:away )?from) (?P<start>.+)",
        r"\b(?P<arrow>(?P<plain>(?P<any>reachable|(?:can )?be reached))) from (?P<start>.+)",
        r"\b(?P<plain>(?P<twice>friends of friends|neighbou?rs of neighbou?rs)) of (?P<start>.+)",
        r"\b(?P<plain>neighbou?r(?:hood|s)? of|(?:directly )?(?:connected"
        r"|linked) (?:directly )?to) (?P<start>.+)",
        r"^(?:哪些节点|什么|谁)?(?:距离|距|离|在)?(?P<start>.+?)(?:的|周围)? ?"
        rf"(?P<hops>{_COUNT}) ?[跳步](?:以内"
        r"|之内|范围内|内)?",
        r"^(?P<start>.+?)的(?P<plain>邻居|相邻节点)",
    ),
    "degree": (
        r"\bdegree centrality\b|度中心性",
        r"\b(?P<plain>(?:most|best)[ -]connected|(?:highest|largest) (?:(?P<inward>in)[ -]?"
        r"|(?P<arrow>out)[ -]?)?degree|most (?:connections|neighbou?rs|links))\b",
        r"(?P<plain>(?:邻居|连接)最多|度数最[高大])",
    ),
    "pagerank": (
        r"\b(?:personali[sz]ed page ?rank (?:from|for|of|around)|(?:most central"
        r"|page ?rank)(?P<rest>.*?) (?:relative to|around|near)|(?P<plain>closest"
        r"|most related|most relevant) to) (?P<near>.+)",
        r"^(?:哪些节点|什么|谁)?(?:与|和|离)(?P<near>.+?)(?P<plain>最相关|最接近|关系最密切)",
        r"\bpage ?rank\b|\bcentrality\b|\bmost central\b|中心性|最中心|最核心",
        r"\bmost (?:important|influential)(?= nodes?\b)|最重要(?=的?节点)|(?<=节点)最重要",
        r"(?P<plain>\bmost (?:important|influential)\b|\bcentral\b|最重要|最有影响力)",
    ),
    "components": (
        *_own_group(r"(?:(?P<strong>strongly )?connected )?component", "连通分量"),
        r"\b(?:(?P<strong>strongly )|weakly )?connected components?\b|"
        r"(?P<strong_zh>强)?弱?连通(?:分量|子图|块|分支)",
        r"(?P<plain>\bcomponents\b|(?<=largest )component\b"
        r"|(?<=graph )connected\b|(?<=network )connected\b)",
    ),
    "louvain": (
        *_own_group("(?:community|cluster)", "社区"),
        r"\blouvain\b|\bcommunity detection\b|社区发现|社区划分",
        r"(?P<plain>\bcommunit(?:y|ies)\b|\bclusters?\b|社区|社群|社团)",
    ),
    "census": (
        r"\b(?:describe|summari[sz]e|overview of|what is in) (?:the|this) graph\b|(?:描述|概述"
        r"|介绍)(?:一下)?(?:这个|该|这张)图",
        r"(?P<plain>\bhow many (?:nodes|edges|relationships)\b|多少个?节点|多少条边)",
    ),
}
_TOP = re.compile(rf"(?:\btop |\bthe |\bwhich |前)({_COUNT})(?:\b(?<!a)|[个名位])", re.IGNORECASE)
_HOPS_ALONE = re.compile(
    rf"(?:(?:within|up to) )?\b({_COUNT})[ -]{_HOPS}\b|({_COUNT}) ?跳[以之]?内?", re.I
)
_OPENS_ANEW = re.compile(r"^\s*(?:what|which|who|how|list|total|average|count)\b|多少|哪", re.I)
_FOLLOWING = re.compile(r"^(?:(?:and|now|what about|how about|but) )+|^(?:那么?|再)|呢$", re.I)
_IDLE = frozenset(
    """a all an and any are by can compute data detect do does edge edges everything exist
    find for form give graph has have how identify in into is it its largest biggest lie
    lies list main many me network node nodes of on only over please rank ranked
    relationships run s score scores show split tell that the there this through top highest
    use using via along what whats which who with""".split()  # noqa: SIM905
)
_IDLE_CHINESE = re.compile(
    "请|找出|查找|列出|计算|发现|哪些|哪个|什么|多少|节点|这个|这张|网络|一共|存在|排名|最高|最大"
    "|[找有是的个几图中里谁吗在了和该边条]"
)


@dataclass(frozen=True)
class Wording:
    """`parts` has the texts and counts that it names. `rest` is the question without them."""

    algorithm: str
    parts: dict[str, str]
    rest: str
    cue: str
    is_plain: bool


def wording_of(question: str) -> Wording | None:
    text = " ".join(question.split()).rstrip("?？.。!！ ")
    listed = [(name, pattern) for name, patterns in _WORDINGS.items() for pattern in patterns]
    for algorithm, pattern in listed if len(text) <= _LONGEST else ():
        if found := re.search(pattern, text, re.IGNORECASE):
            parts = {k.removesuffix("_zh"): v.strip() for k, v in found.groupdict().items() if v}
            rest = " ".join([text[: found.start()], parts.pop("rest", ""), text[found.end() :]])
            if algorithm in ("pagerank", "degree") and (said := _TOP.search(rest)):
                parts["top"], rest = said[1], _TOP.sub(" ", rest, 1)
            if "end" in parts:
                # A name may hold "and" itself, so only the graph can tell where to cut.
                parts["ends"] = text[found.start("start") : found.end("end")]
            return Wording(algorithm, parts, rest, parts.get("plain", found[0]), "plain" in parts)
    return None


def following(question: str, algorithm: str) -> Wording | None:
    """Words that name no algorithm, as a change to the question before, unless they open anew."""
    rest, parts = _FOLLOWING.sub("", question.strip().rstrip("?？.。!！ ")), {}
    for key, cue in (("hops", _HOPS_ALONE), ("top", _TOP)):
        if said := cue.search(rest):
            parts[key], rest = said[said.lastindex or 0], cue.sub(" ", rest, 1)
    if "hops" not in parts and _OPENS_ANEW.search(rest):
        return None
    if said := re.match(r"\s*(?:(?P<end>to)|from|of|around) (?P<node>.+)", rest, re.I):
        parts["end" if said["end"] else "start"], rest = said["node"], ""
    return Wording("k_hop" if "hops" in parts else algorithm, parts, rest, "", True)


def along_a_type(question: str, types: Iterable[str]) -> Wording | None:
    """An edge's type as the verb: "Who reports to Ann?", or "Who does Ann report to?"."""
    text = " ".join(question.split()).rstrip("?.! ")[:_LONGEST]
    opening = r"(?:whom?|what|which (?P<rest>\w+))"
    for kind in sorted(types, key=len, reverse=True):
        first, *others = words(kind) or [kind]
        stem = re.escape(re.sub("(?<=...)(?:e?s|ed|e)$", "", first))
        verb = " ".join([f"{stem}(?:e?s|ed|e)?", *map(re.escape, others)])
        for side, pattern in (
            ("arrow", rf"{opening} (?:do|does|did|is|was) (?P<start>.+) {verb}"),
            ("inward", rf"{opening} (?:(?:is|are|was|were) )?{verb} (?P<start>.+)"),
        ):
            if found := re.fullmatch(pattern, text, re.IGNORECASE):
                parts = {"start": found["start"], side: kind, "type": kind}
                return Wording("k_hop", parts, found["rest"] or "", "", True)
    return None


def count_of(text: str) -> int:
    return int(text) if text.isdecimal() else NUMBERS[text.lower()]


def telling_words(text: str) -> list[str]:
    found = re.findall(r"[A-Za-z0-9_]+|[^\W_A-Za-z0-9]+", _IDLE_CHINESE.sub(" ", text))
    return [word for word in found if word.lower() not in _IDLE]


def pairs_in(text: str) -> list[tuple[str, str]]:
    cuts = re.finditer(
        r" (?:to|and|reach|(?:connected|linked|related) (?:to|with)) |[到至和与]", text, re.I
    )
    return [(text[: cut.start()].strip(), text[cut.end() :].strip()) for cut in cuts]
