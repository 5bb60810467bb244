"""The words that are left when a question about money has been read. None is dropped in silence."""

import re
from itertools import groupby

from agentgraph_lab.chain import say
from agentgraph_lab.knowledge.questions.funds import cues
from agentgraph_lab.knowledge.questions.funds.accounts import ORDINARY
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.words import Term, joined, singular
from agentgraph_lab.sources.names import words as words_of

GO_ON = "ignore it"
# Singular forms of the words in which such a question is put, and which narrow nothing.
_WORDING = english.among(
    """acct act activity affected after against alert alerted along amount analyst arrive arrived
    associated audit away before behave behavior behaviour behind being belong beneficiary between
    book both case clean client coming compliance concern connected connection counterparty crime
    criminal customer date deposit destination detect direct direction directly dirty downstream
    during earlier engaged entity eur eventually every everybody everyone everything everywhere
    evidence examine exhibit exist final finally financed financial financing fired flag flagged
    flagging flowed followed following found full fully funding further gbp happen happened
    happening her him his iban identify including indicate indication instance interesting
    investigation involve involvement involving kind land landed later lead leave leaving ledger
    left legit likely limit link linked many move moved movement moving mule next no occurring odd
    onward originally originate originated outward own paid participate party path pay payee payer
    paying people perform person possible possibly potential potentially quick raised rank reach
    reached receiver receiving recipient record related relationship report reported reporting
    result return returned risk riskiest risky route row run s sar scan search sender sending sign
    someone spot stand start step strange subsequently sum summarise summarize suspected suspicion
    taking team than then threshold ticket together traced tracing trail transferred travel
    travelled type typology ultimate ultimately uncover unusual upstream usd used user value wallet
    wealth whether whom wired within work worth wrong yes"""
)
# Routine payments are set aside whether or not the question asks for that.
_ROUTINE = english.among("payroll salary wage rent merchant shop routine regular normal legitimate")
_NARROWING = english.among(
    """above below under exceeding second minute hour day week month quarter year today yesterday
    weekday weekend night nightly overnight morning evening holiday recent recently longer shorter
    fewer least half twice percent foreign abroad overseas offshore international domestic border
    dormant"""
) | {*english.WEEKDAYS, *english.COUNTS[1:], *english.MONTH_NUMBERS} - {"may"}
_SIZES = english.among(
    "large larger largest big bigger biggest huge small smaller smallest first last latest same new"
)
_PICKS = english.among("only via using") | english.EXCLUSIONS - {"not"}
_REFERENCE = r"(?:alert|case|ticket|sar|ref|reference|report) (?:(?:no|number|id|\.|#) )*[0-9]+"
_CHINESE = re.compile(
    r"周末|工作日|节假日|[夜晚][间里上]|凌晨|当天|跨境|境[内外]|[大小]额|整数"
    r"|(?:\d+|[一两二三四五六七八九十]+)个?(?:(?:天|小时|分钟|周)[之以]?内|[笔次跳层]|账户)"
)


def account_for(reading: Reading, may_ask: bool) -> None:
    """Asks about words that seem to narrow the question, and tells of other strange ones."""
    words = reading.words
    for hit in list(words.scan(_REFERENCE, spelled=True)):
        hit.take()
    table = reading.table
    known = {singular(word) for name in (table.name, *table.columns) for word in words_of(name)}

    def kind(term: Term) -> str | None:
        if term.used or (term.kind == "symbol" and term.key != "%"):
            return None
        noun, before = singular(term.key), words.before(term)
        describes = re.fullmatch(cues.TRANSFERS + "|accounts?", words.after(term).key)
        if term.kind != "word" or {noun, term.key} & _NARROWING or (describes and noun in _SIZES):
            return "narrows"
        if {noun, term.key} & (ORDINARY | _WORDING | _SIZES | _PICKS):
            return None
        placed = before.key in ("in", "to", "from", "at", "with") and not term.text.islower()
        picks = before.key in _PICKS or before.key == "by" or placed
        if noun in _ROUTINE:
            return "strange"
        if noun in known:
            return "narrows" if picks or words.after(term).key in ("is", "=") else None
        return "narrows" if picks or describes else "strange"

    runs = [(found, joined(list(terms)).text) for found, terms in groupby(words, kind) if found]
    narrowing = [text for found, text in runs if found == "narrows"]
    _settle(reading, narrowing, [text for found, text in runs if found == "strange"], may_ask)


def account_for_chinese(reading: Reading, text: str, may_ask: bool) -> None:
    """Chinese has no spaces to tell its words by, so only known conditions are looked for."""
    _settle(reading, _CHINESE.findall(text), [], may_ask)


def _settle(reading: Reading, narrowing: list[str], strange: list[str], may_ask: bool) -> None:
    if narrowing and may_ask:
        said = ", ".join(narrowing)
        reading.choose(f"funds:words:{said}", say("funds.ask.words", word=said), [GO_ON])
    if narrowing or strange:
        reading.notes.append(say("funds.note.unused", word=", ".join(narrowing + strange)))
