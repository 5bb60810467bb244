"""The words that make a question one about flows of money, in English and in Chinese."""

import re

from agentgraph_lab.knowledge.money import Money
from agentgraph_lab.knowledge.questions.funds.bounds import HOPS, TOP
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.sources.names import words

PATTERN = "fund-flow"


def _any(latin: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z0-9_])(?:{latin})(?![a-z0-9_])|{chinese}", re.IGNORECASE)


_MONEY = r"(?:money|funds?|cash|proceeds|transfers?|payments?|transactions?|deposits?|wires?)"
TRANSFERS = r"(?:transfers?|payments?|transactions?|deposits?|withdrawals?|wires?)"
MOTIFS = {
    ("cycle",): _any(
        r"cycles?|cyclic(?:al)?|circular|circles?|loops?|round[- ]?trip\w*|carousel",
        "循环|回流|环路|闭环|成环",
    ),
    ("fan_in",): _any(r"fan(?:s|ning)?[- _]?ins?|funnel(?:l?ing| accounts?)", "集中转入|归集"),
    ("fan_out",): _any(r"fan(?:s|ning)?[- _]?outs?", "分散转出"),
    ("scatter_gather",): _any(r"scatter\W*(?:and )?gather\w*", "分散后汇集|分散汇集"),
    ("pass_through",): _any(r"pass[- _]?throughs?|(?:peel(?:ing)? )?chains", "过账|过渡账户"),
    ("structuring",): _any(r"structuring|structured|split (?:payments|transfers)", "拆分|化整为零"),
    ("structuring", "fan_in", "fan_out"): _any(r"smurf\w*", "蚂蚁搬家"),
    ("pass_through", "cycle", "scatter_gather"): _any(r"layer(?:ing|ed)", "分层转账|离析"),
}
LAUNDERING = _any(r"launder\w*|aml|smurf\w*|money mules?|mule accounts?|mules", "洗钱|跑分")
SUSPICION = _any(
    r"suspicious(?:ly)?|suspects?|illicit|fraud\w*|shady|dodgy|fishy|mule|red flags?|screen\w*"
    r"|(?:was|is|got|been|were|are) (?:flagged|reported|alerted)|flagged account"
    r"|(?:unusual|odd|strange|abnormal) (?:\w+ )?(?:flows?|movements? of)"
    r"|(?:unusual|odd|strange) (?:transfer |payment )?patterns?|(?:money"
    r"|funds?)[- ]flows?"
    r"|flows? of (?:money|funds)",
    "可疑|筛查|排查|欺诈|异常资金|资金异常|被标记|资金流",
)
# An id has a digit, and a name a capital.
_ONE = r"(?:account )?(?:\S*\d\S*|(?-i:[A-Z])\S*(?: (?-i:[A-Z\d])\S*){0,5})"
_HOW_MUCH = rf"how much (?:money )?(?:did|has|does) {_ONE} "
_DID = rf"(?:did|has) {_ONE} (?:ever )?"
_SENT = (
    rf"{_HOW_MUCH}(?:sen[dt]|pa(?:y|id)|transfer(?:red)?|wired?)|{_DID}sen[dt] (?:any )?{_MONEY} to"
)
_GOT = rf"{_HOW_MUCH}(?:received?|g[eo]t)|{_DID}(?:received?|g[eo]t) (?:any )?{_MONEY} from"
_SUMS = re.compile(rf"\b(?:{_SENT}|{_GOT})\b", re.IGNORECASE)
_FORWARD = (
    r"where\b.*\b(?:go|goes|going|gone|went|end(?:s|ed)? up|sends?|moved?|land(?:ed)?)",
    r"where\b.*\b(?:sent(?! to)|flow(?:ed)?(?! from| in))",
    rf"where (?:is|are)\b.*\b{_MONEY}(?!.*\bfrom\W*$)",
    r"forwards?|downstream|onwards?|destinations? of|what did .+ do with",
    rf"what (?:happened to|became of)(?=.*\b{_MONEY}|.*[$€£¥]|.*\d,\d{{3}})",
    r"who (?:ended up with|(?:ultimately|finally|eventually) \w+)",
    r"who (?:got|received) (?:the|\S+['’]s) (?:money|funds)|(?:money|funds) out of",
    r"whom? did .+ (?:pay|(?:send|wire|transfer) (?:money|funds))",
    r"(?:ultimate|final) (?:beneficiar|recipient)\w*",
    rf"{_MONEY}\b.*\b(?:reach(?:ed)?|end(?:ed)? up|c[oa]mes? back|gets? to)",
    r"(?:flow(?:ed)?|gets?|got|travel\w*) from (?:account )?\S+ to",
    _SENT,
    rf"(?:who|which accounts?) (?:got|receive[sd]) {_MONEY} from {_ONE}",
    rf"(?:recipients|payees|beneficiaries) of {_ONE}",
)
_BACKWARD = (
    r"where\b.*\b(?:c[oa]m(?:e|es|ing) from|originated?)|and c[oa]me from",
    r"where\b.*\bg[eo]ts? (?:its|the|their|his|her|all|that|money|funds)",
    rf"where\b.*\b{_MONEY} from\W*$",
    r"(?:who|which accounts?)(?: (?!the )\w+){0,2} (?:fund(?:ed|s|ing)|financ(?:ed|es|ing))"
    r"(?<!'s funds)(?<!received funds)",
    r"(?:who paid|(?:who|which accounts?) (?:sen[dt]s?|wired|transferred) (?:money|funds) to)"
    r"(?! the)",
    rf"(?:sources?|origins?) of (?:\S+ ){{0,3}}(?:{_MONEY}|wealth)|funded by|funding sources?",
    r"(?:how|where) (?:was|is) .+ funded|backwards?|upstream|(?:trace|follow|track)\b.*\bback",
    rf"{_GOT}|(?:did|does)\b.*\b{_MONEY}\b.*\bcome from",
)
FORWARD = _any("|".join(_FORWARD), "去向|流向|去了哪|去哪|到哪|哪去|哪里去|转给了?谁|流到|流往")
BACKWARD = _any(
    "|".join(_BACKWARD), "来源|来自|从哪|哪里来|哪来|追溯|谁.{0,20}(?:打钱|注资|提供资金)"
)
TRACING = _any(r"trac(?:e|ing)|follow|track|(?:money|paper) trail", "追踪|跟踪|追查")
MONEY = _any(_MONEY, "资金|钱|款|转账")
ALL = _any(
    r"screen\w*|(?:all|every|which|any|other) (?:the |of the )?accounts?", "筛查|所有|全部|哪些账户"
)
LOOK_INTO = _any(
    r"investigate|look into|examine|unusual|odd|strange|wrong|patterns?"
    r"|schemes?|rings?|involved|acts? with|clean|legit(?:imate)?",
    "调查|核查|异常|模式",
)
DIRECT = _any(rf"direct(?:ly)?|{_SENT}|{_GOT}", "直接")
LINKED = _any(
    r"(?:link|connection|relationship)s? between (?:accounts? )?\S*\d\S* and"
    r"|\S*\d\S* (?:linked|connected|related) (?:to|with)",
    r"\d\s*之间有.{0,4}(?:关联|往来)",
)
OUTGOING = _any(r"outgoing|outflows?|outbound|(?:that|which) \S+ (?:sent|paid)", "转出的")
INCOMING = _any(r"incoming|inflows?|inbound|(?:that|which) \S+ received", "转入的")
# As in "the money that A17 received", where "what did A17 receive" has another form of the verb.
_WHO = rf" (?:it|he|she|they|{_ONE})(?: had| has)?"
_THE_SUM = rf"(?:{_MONEY}(?:{_WHO}| that was)?|(?:\dk?|that|which){_WHO})"
RECEIVED = re.compile(rf"{_THE_SUM} (?:received|got)\b|收到的", re.IGNORECASE)
PAID = re.compile(rf"{_THE_SUM} (?:sent|paid)\b|转出的|转给\S{{1,40}}的", re.IGNORECASE)
_WITHOUT = _any(
    r"without|exclud\w+|except|ignor\w+|leav(?:e|ing) out|(?:apart|aside) from|other than|besides"
    r"|not via|but not|(?<=, )not|non",
    "不含|排除|除了|不包括",
)
_NEXT_CLAUSE = _any(
    r"only|where|who|what|which|trace|follow|find|screen|show|look|is|are|did|does",
    r"[.?;，。？](?!\w(?<![\u3400-\u9fff]))|, (?:via|by|using|in|for)\b",
)
_GOES_ON = re.compile(r"\s*(?:and|only|now|what about|how about|without|excluding|same|那)", re.I)
_FIGURES = _any(
    r"how many|number of|count|average|mean|median|total|sum|share|rate"
    r"|percent\w*|proportion|most|top"
    r"|(?:by|per|each) (?:day|week|month|quarter|year)|daily|weekly|monthly|seasonal\w*|over time"
    r"|trends?|volumes?|what if|forecast",
    "多少笔|平均|总额|合计|占比|比例|趋势|每月|每周|每天|按月|周期",
)
_WHY = _any(r"why|explain|drives?|drove|root cause", "为什么|为何|原因")
_MOVES = english.RISES | english.FALLS | english.among("change changed increase growth")
_AN_ACCOUNT = re.compile(
    r"(?i:\b(?:account|acct|wallet) #?\S*\d)|(?<![A-Za-z0-9])"
    r"(?![QH][1-4]\b)[A-Za-z]+[-_]?\d|账[户号]\s*[A-Za-z0-9“]"
)
_A_NAME = re.compile(r"(?i:\b(?:trace|follow|track|funded|funds) )(?:[A-Z\d\"“]|\w+\W*$)")


def text_of(asked: Asked) -> str:
    return asked.typed or asked.question


def claim(asked: Asked) -> float:
    """Words come first: finding the graph can take queries."""
    if any(asked.params.get(key) for key in ("accounts", "motifs", "screen")):
        return 0.95
    text = text_of(asked)
    said = set(re.findall(r"[a-z]+", text.lower()))
    moved = bool(said & _MOVES - {"up", "down"}) or bool(
        re.search("上升|下降|增加|减少|增长", text)
    )
    if moved and (_WHY.search(text) or not _AN_ACCOUNT.search(text)):
        return 0
    own = {
        word.lower()
        for table in asked.schema.values()
        for name, column in table.columns.items()
        for label in (name, *(column.values if column.is_listed and column.distinct < 30 else ()))
        for word in words(str(label))
    }

    def finds(cue: re.Pattern[str]) -> bool:
        """With a column `is_fraud`, "fraud" is about that column."""
        return any(match[0].lower() not in own for match in cue.finditer(text))

    if _SUMS.search(text) and not LAUNDERING.search(text):
        plain = not _FIGURES.search(re.sub(r"\btotal\b", "", text)) and " by " not in text
        return 0.85 * bool(plain and asked.graph and Money.of(asked.graph).types)
    figures, one = bool(_FIGURES.search(text)), bool(_AN_ACCOUNT.search(text))
    if finds(LAUNDERING):
        # On other data, AML is a disease and mules are shoes.
        plainly = re.search("launder(?:ing|ed|er)|洗钱", text, re.IGNORECASE) and not figures
        return 0.9 if _has_money(asked) else 0.6 * bool(plainly)
    flows = FORWARD.search(text) or BACKWARD.search(text)
    follows = asked.previous is not None and asked.previous.pattern == PATTERN
    names_one = one or _A_NAME.search(text)
    signs = (
        LAUNDERING.search(text) and (one or said & {"patterns", "pattern", "screen", "find"}),
        finds(SUSPICION) or any(map(finds, MOTIFS.values())),
        (flows or TRACING.search(text)) and (MONEY.search(text) or names_one or follows),
        flows and (re.search(r"\d", text) or said & {"funded", "financed", "funding"}),
        (one or re.match(r"\s*(?:is|investigate|examine) \d+\b", text, re.I))
        and LOOK_INTO.search(text),
        re.search(r"\b(?:trace|follow) (?:the|that) [$€£¥]?\d", text, re.IGNORECASE),
        LINKED.search(text),
        follows and _GOES_ON.match(text),
    )
    ranks_leads = re.search(r"\b(?:top \d+|most)(?: most)? suspicious", text, re.IGNORECASE)
    if follows and not ranks_leads:
        ranks_leads = re.search(rf"(?:{TOP})(?: leads)?\W*$", text, re.IGNORECASE)
    of_one = one or re.search(r"\b\d{5,}\b", text)
    if not any(signs) or (figures and not (of_one and flows) and not ranks_leads):
        return 0
    # "Within 3 hops" would otherwise make it a question about neighbours.
    if re.search(HOPS, text, re.I) and MONEY.search(text) and _has_money(asked):
        return 0.98
    # Asked where money went, edges with no amount deserve to be told so.
    return 0.85 * (_has_money(asked) or bool(flows and MONEY.search(text) and asked.graph))


def _has_money(asked: Asked) -> bool:
    graph = asked.graph
    return graph is not None and any(edge.has_amount for edge in graph.model.edges)


def direction_in(text: str) -> str | None:
    backward = bool(BACKWARD.search(text))
    forward = bool(FORWARD.search(PAID.sub("money", text) if backward else text))
    return {(True, False): "forward", (False, True): "backward", (True, True): "both"}.get(
        (forward, backward)
    )


def is_left_out(text: str, start: int) -> bool:
    """Whether what begins here stands in a clause such as "without A19 and A20"."""
    ends = [match.end() for match in _WITHOUT.finditer(text[:start])]
    return bool(ends) and not _NEXT_CLAUSE.search(text[ends[-1] : start])


def motifs_asked(text: str) -> list[str]:
    """Those that are named, or else all that are not left out."""
    named: dict[bool, list[str]] = {True: [], False: []}
    for motifs, cue in MOTIFS.items():
        for match in cue.finditer(text):
            named[is_left_out(text, match.start())] += motifs
    every = [motif for motifs in MOTIFS for motif in motifs] if named[True] else []
    return [motif for motif in dict.fromkeys(named[False] or every) if motif not in named[True]]


def without_cues(text: str) -> str:
    for cue in (*MOTIFS.values(), LAUNDERING, SUSPICION, TRACING):
        text = cue.sub(" it ", text)
    return _WITHOUT.sub(" without ", text)


def motifs_in(text: str) -> list[str]:
    return list(
        dict.fromkeys(m for motifs, cue in MOTIFS.items() if cue.search(text) for m in motifs)
    )
