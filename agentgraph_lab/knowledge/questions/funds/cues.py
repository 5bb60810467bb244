"""The words of a question about flows of money, in English and in Chinese."""

import re


def any_of(latin: str, chinese: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z0-9_])(?:{latin})(?![a-z0-9_])|{chinese}", re.IGNORECASE)


_MONEY = r"(?:money|funds?|cash|proceeds|transfers?|payments?|transactions?|deposits?|wires?)"
TRANSFERS = r"(?:transfers?|payments?|transactions?|deposits?|withdrawals?|wires?)"
MOTIFS = {
    ("cycle",): any_of(
        r"cycles?|cyclic(?:al)?|circular|circles?|loops?|round[- ]?trip\w*|carousel",
        "循环|回流|环路|闭环|成环",
    ),
    ("fan_in",): any_of(r"fan(?:s|ning)?[- _]?ins?|funnel(?:l?ing| accounts?)", "集中转入|归集"),
    ("fan_out",): any_of(r"fan(?:s|ning)?[- _]?outs?", "分散转出"),
    ("scatter_gather",): any_of(r"scatter\W*(?:and )?gather\w*", "分散后汇集|分散汇集"),
    ("pass_through",): any_of(r"pass[- _]?throughs?|(?:peel(?:ing)? )?chains", "过账|过渡账户"),
    ("structuring",): any_of(
        r"structuring|structured|split (?:payments|transfers)", "拆分|化整为零"
    ),
    ("structuring", "fan_in", "fan_out"): any_of(r"smurf\w*", "蚂蚁搬家"),
    ("pass_through", "cycle", "scatter_gather"): any_of(r"layer(?:ing|ed)", "分层转账|离析"),
}
LAUNDERING = any_of(r"launder\w*|aml|smurf\w*|money mules?|mule accounts?|mules", "洗钱|跑分")
SUSPICION = any_of(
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
SUMS = re.compile(rf"\b(?:{_SENT}|{_GOT})\b", re.IGNORECASE)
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
FORWARD = any_of("|".join(_FORWARD), "去向|流向|去了哪|去哪|到哪|哪去|哪里去|转给了?谁|流到|流往")
BACKWARD = any_of(
    "|".join(_BACKWARD), "来源|来自|从哪|哪里来|哪来|追溯|谁.{0,20}(?:打钱|注资|提供资金)"
)
TRACING = any_of(r"trac(?:e|ing)|follow|track|(?:money|paper) trail", "追踪|跟踪|追查")
MONEY = any_of(_MONEY, "资金|钱|款|转账")
ALL = any_of(
    r"screen\w*|(?:all|every|which|any|other) (?:the |of the )?accounts?", "筛查|所有|全部|哪些账户"
)
LOOK_INTO = any_of(
    r"investigate|look into|examine|unusual|odd|strange|wrong|patterns?"
    r"|schemes?|rings?|involved|acts? with|clean|legit(?:imate)?",
    "调查|核查|异常|模式",
)
DIRECT = any_of(rf"direct(?:ly)?|{_SENT}|{_GOT}", "直接")
LINKED = any_of(
    r"(?:link|connection|relationship)s? between (?:accounts? )?\S*\d\S* and"
    r"|\S*\d\S* (?:linked|connected|related) (?:to|with)",
    r"\d\s*之间有.{0,4}(?:关联|往来)",
)
OUTGOING = any_of(r"outgoing|outflows?|outbound|(?:that|which) \S+ (?:sent|paid)", "转出的")
INCOMING = any_of(r"incoming|inflows?|inbound|(?:that|which) \S+ received", "转入的")
# As in "the money that A17 received", where "what did A17 receive" has another form of the verb.
_WHO = rf" (?:it|he|she|they|{_ONE})(?: had| has)?"
_THE_SUM = rf"(?:{_MONEY}(?:{_WHO}| that was)?|(?:\dk?|that|which){_WHO})"
RECEIVED = re.compile(rf"{_THE_SUM} (?:received|got)\b|收到的", re.IGNORECASE)
PAID = re.compile(rf"{_THE_SUM} (?:sent|paid)\b|转出的|转给\S{{1,40}}的", re.IGNORECASE)
_WITHOUT = any_of(
    r"without|exclud\w+|except|ignor\w+|leav(?:e|ing) out|(?:apart|aside) from|other than|besides"
    r"|not via|but not|(?<=, )not|non",
    "不含|排除|除了|不包括",
)
_NEXT_CLAUSE = any_of(
    r"only|where|who|what|which|trace|follow|find|screen|show|look|is|are|did|does",
    r"[.?;，。？](?!\w(?<![\u3400-\u9fff]))|, (?:via|by|using|in|for)\b",
)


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
