"""Whether a question is one about flows of money."""

import re

from agentgraph_lab.knowledge.money import Money
from agentgraph_lab.knowledge.questions.funds import cues
from agentgraph_lab.knowledge.questions.funds.bounds import HOPS, TOP
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.sources.names import words

PATTERN = "fund-flow"
_GOES_ON = re.compile(r"\s*(?:and|only|now|what about|how about|without|excluding|same|那)", re.I)
_FIGURES = cues.any_of(
    r"how many|number of|count|average|mean|median|total|sum|share|rate"
    r"|percent\w*|proportion|(?<!at )most|top"
    r"|(?:by|per|each) (?:day|week|month|quarter|year)|daily|weekly|monthly|seasonal\w*|over time"
    r"|trends?|volumes?|what if|forecast",
    "多少笔|平均|总额|合计|占比|比例|趋势|每月|每周|每天|按月|周期",
)
_WHY = cues.any_of(r"why|explain|drives?|drove|root cause", "为什么|为何|原因")
_MOVES = english.RISES | english.FALLS | english.among("change changed increase growth")
_AN_ACCOUNT = re.compile(
    r"(?i:\b(?:account|acct|wallet) #?\S*\d)|(?<![A-Za-z0-9])"
    r"(?![QH][1-4]\b)[A-Za-z]+[-_]?\d|账[户号]\s*[A-Za-z0-9“]"
)
# What someone has marked already is in the rows, and no screen can tell it.
_LISTS_MARKED = re.compile(
    r"\W*(?:which|what|list|show)(?: \w+){1,5} (?:was|is|got|been|were|are) "
    r"(?:flagged|reported|alerted)\b[^.?]*\W*$",
    re.IGNORECASE,
)
_A_NAME = re.compile(r"(?i:\b(?:trace|follow|track|funded|funds) )(?:[A-Z\d\"“]|\w+\W*$)")


def claim(asked: Asked) -> float:
    """Words come first: finding the graph can take queries."""
    text = asked.typed or asked.question
    # On other data, parameters of these names belong to a pattern of the user's own.
    is_given = any(asked.params.get(key) for key in ("accounts", "motifs", "screen"))
    if is_given and (cues.direction_in(text) or _has_money(asked)):
        return 0.95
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

    if cues.SUMS.search(text) and not cues.LAUNDERING.search(text):
        plain = not _FIGURES.search(re.sub(r"\btotal\b", "", text)) and " by " not in text
        return 0.85 * bool(plain and asked.graph and Money.of(asked.graph).types)
    figures, one = bool(_FIGURES.search(text)), bool(_AN_ACCOUNT.search(text))
    if _LISTS_MARKED.match(text) and not (one or finds(cues.LAUNDERING)):
        return 0
    if finds(cues.LAUNDERING):
        # On other data, AML is a disease and mules are shoes.
        plainly = re.search("launder(?:ing|ed|er)|洗钱", text, re.IGNORECASE) and not figures
        return 0.9 if _has_money(asked) else 0.6 * bool(plainly)
    flows = cues.FORWARD.search(text) or cues.BACKWARD.search(text)
    follows = asked.previous is not None and asked.previous.pattern == PATTERN
    names_one = one or _A_NAME.search(text)
    signs = (
        cues.LAUNDERING.search(text) and (one or said & {"patterns", "pattern", "screen", "find"}),
        finds(cues.SUSPICION) or any(map(finds, cues.MOTIFS.values())),
        (flows or cues.TRACING.search(text)) and (cues.MONEY.search(text) or names_one or follows),
        flows and (re.search(r"\d", text) or said & {"funded", "financed", "funding"}),
        (one or re.match(r"\s*(?:is|investigate|examine) \d+\b", text, re.I))
        and cues.LOOK_INTO.search(text),
        re.search(r"\b(?:trace|follow) (?:the|that) [$€£¥]?\d", text, re.IGNORECASE),
        cues.LINKED.search(text),
        follows and _GOES_ON.match(text),
    )
    ranks_leads = re.search(r"\b(?:top \d+|most)(?: most)? suspicious", text, re.IGNORECASE)
    if follows and not ranks_leads:
        ranks_leads = re.search(rf"(?:{TOP})(?: leads)?\W*$", text, re.IGNORECASE)
    of_one = one or re.search(r"\b\d{5,}\b", text)
    if not any(signs) or (figures and not (of_one and flows) and not ranks_leads):
        return 0
    # "Within 3 hops" would otherwise make it a question about neighbours.
    if re.search(HOPS, text, re.I) and cues.MONEY.search(text) and _has_money(asked):
        return 0.98
    # Asked where money went, edges with no amount deserve to be told so.
    return 0.85 * (_has_money(asked) or bool(flows and cues.MONEY.search(text) and asked.graph))


def _has_money(asked: Asked) -> bool:
    graph = asked.graph
    return graph is not None and any(edge.has_amount for edge in graph.model.edges)
