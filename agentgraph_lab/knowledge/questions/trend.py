"""How has a metric developed: its direction, its seasons and the dates at which it turned?"""

from dataclasses import replace
from itertools import pairwise

from sqlglot import exp

from agentgraph_lab.chain import Goal, Question, say
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.reading import axes, plans, trees
from agentgraph_lab.knowledge.reading import params as given
from agentgraph_lab.knowledge.reading.aggregates import Metric
from agentgraph_lab.knowledge.reading.asked import Asked, Reader
from agentgraph_lab.knowledge.reading.coverage import extent
from agentgraph_lab.knowledge.reading.cues import Cues
from agentgraph_lab.knowledge.reading.draft import Draft, begin
from agentgraph_lab.knowledge.reading.intent import read_premise
from agentgraph_lab.knowledge.reading.parsing import ask_about_leftovers
from agentgraph_lab.knowledge.reading.spans import Span, is_finer
from agentgraph_lab.knowledge.reading.suspects import blamed_for_a_move
from agentgraph_lab.knowledge.reading.words import split
from agentgraph_lab.knowledge.schema import Grain, TimeAxis
from agentgraph_lab.knowledge.units import GRAIN_SECONDS
from agentgraph_lab.sources.render import to_sql

KEYS = ("metric", "time", "period", "grain", "focus", "dimensions", "where", "now")
GRAINS: tuple[Grain, ...] = ("minute", "hour", "day", "week", "month", "quarter", "year")
MOST_BUCKETS = 4000
# The finest grain is chosen that gives no more buckets than this.
_READABLE = {"minute": 240, "hour": 170, "day": 130, "week": 103, "month": 180, "quarter": 120}
_ROWS_A_BUCKET = 5
_LEAST_BUCKETS = 10

_UNIT = "|".join(GRAINS)
_EVERY = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month"}
_EVERY |= {"quarterly": "quarter", "yearly": "year", "annual": "year", "annually": "year"}
_RHYTHM = r"(?:patterns?|cycles?|rhythms?|seasonality|effects?)"
_VARIES = r"(?:vary|varies|changes?) (?:by|with|over|through(?:out)?) (?:the )?"
_HOURS = r"(?:time|hour)s?[ -]of[ -](?:the )?day"
_WEEKDAYS = r"(?:days?[ -]of[ -](?:the )?week|weekday)"
_EXTREME = r"peak|bottom out|at (?:its|their) \w+est|(?:high|low)est(?! seasons?)"
# In the order in which they are tried.
_FOCUS = {
    "forecast": r"^\W*(?:(?:please|can you|could you) )?(?:forecast|predict|project|extrapolate)"
    r"(?! (?:vs|versus|against|error|accuracy))|will(?! you)|(?:is|are) going to"
    rf"|(?:(?:for|in|over|by) )?(?:the )?(?:next|coming) (?:\w+ )?(?:{_UNIT})s?",
    "hour": rf"(?:{_HOURS}|hourly|intraday) {_RHYTHM}|{_RHYTHM} (?:by|over|across) (?:the )?"
    rf"(?:{_HOURS}|hour)|{_VARIES}{_HOURS}|daily {_RHYTHM}",
    "weekday": rf"(?:{_WEEKDAYS}|weekly|weekend) {_RHYTHM}|{_RHYTHM} (?:by|over|across) (?:the )?"
    rf"{_WEEKDAYS}|{_VARIES}{_WEEKDAYS}",
    "year": rf"(?:yearly|annual|monthly) {_RHYTHM}|(?:{_VARIES})?time of (?:the )?year",
    "season": r"seasonal(?:ity|ly)?|cyclic(?:al)?|periodic(?:ity)?"
    r"|(?:recurring|repeating) patterns?|(?:busy|slow|peak|high|low) seasons?"
    r"|when (?:is|are)(?=.*\b(?:high|low)est\W*$)",
    "peak": rf"when (?:did|was|were)(?=.*\b(?:{_EXTREME})\W*(?:$|in |since |last |this ))",
    "turn": r"(?:since )?when (?:did|has|have)(?=.*\b(?:start|beg[iua]n|stop|chang|turn|shift|jump"
    r"|drop|f[ae]ll|r[io]s|gr[eo]w|declin|increas|decreas|spik|level|go|get|been))"
    r"|(?:change|turning|break|inflection)[ -]?points?|(?:step|level|structural) (?:change|shift"
    r"|break)s?|how long (?:has|have)(?=.* been \w+ing\W*$)",
}
FOCUSES = ("direction", *_FOCUS)
_OVER_TIME = (
    r"trend(?:s|ed|ing|line)?|(?:over|through|across|with) time|time[ -]series|trajectory"
    r"|over the (?:years|months|weeks)|evol(?:ved?|ving|ution)|develop(?:ed|ing)|progressed"
    r"|(?:development|history|course)(?= of)|develop(?=\W*$| in| over| since| during)"
)
_MOVING = (
    r"(?:getting|becoming) (?:\w+er|worse|more|less)|(?:going|heading) (?:up|down)|growing|rising"
    r"|increasing|climbing|falling|declining|decreasing|dropping|shrinking|improving|worsening"
    r"|deteriorating|slowing|stable|steady|flat"
)
_ONGOING = rf"^\W*(?:is|are|has|have|was|were|which|how fast|how quickly)\b.*\b(?:{_MOVING})"
_SINCE = (
    r"^\W*(?:(?:how )?(?:has|have)\b.*\b(?:changed|grown|moved|improved|done|fared|performed"
    r"|increased|decreased|risen|fallen|declined)\b.*\b(?:since|over)|which\b.*\b(?:grew|grown|rose|risen|fell|fallen|declined)\b.*\bsince)"
)
# Asked of the whole history, which is searched for them.
_SPIKES = (
    r"any (?:\w+ )?(?:spikes|dips|surges|jumps|drops)"
    rf"|(?:unusual|odd|abnormal|strange) (?:{_UNIT})s"
)
_WHICH_UNIT = rf"(?:which|what) ({_UNIT})s?"
_WHY = (
    r"why|explain|how come|reasons?|caus(?:e|es|ed|ing)|dr(?:ove|ives?|iving|ivers?)|behind"
    r"|contribut\w+|responsible"
)
_IDLE = (
    rf"{_RHYTHM}|plot|chart|graph|draw|visuali[sz]e|describe|fast(?:est)?|quickly|stable|steady"
    r"|steadily|(?:up|down)wards?|long[ -]term|general(?:ly)?|direction|follows?|shows?|exhibits?"
    r"|heading|becoming|slowing|deteriorating|noticeable|discernible|specific|particular|whether"
    r"|(?:start|begin|stop)(?:s|ed)?(?= to | \w+ing|\W*$)|began|begun|turn(?:ed)?"
    r"|level(?:led)? off|fared"
)


def claim(asked: Asked) -> float:
    cues = Cues(asked.question, asked.schema)
    if cues.find(_WHY) or any(asked.params.get(key) for key in ("baseline", "expected")):
        return 0
    if blamed_for_a_move(asked):
        return 0
    own = asked.params.get("focus") or cues.find(f"{_OVER_TIME}|{_ONGOING}|{_SINCE}|{_SPIKES}")
    own = own or _asks_when_off_plan(cues, asked)
    return 0.65 if own or any(map(cues.find, _FOCUS.values())) else 0


def _asks_when_off_plan(cues: Cues, asked: Asked) -> bool:
    return bool(cues.find(_WHICH_UNIT)) and plans.is_about_plan(asked.question, asked.schema)


def read(asked: Asked) -> Goal | Question:
    params = asked.params
    given.check(params, KEYS)
    for key, known in (("grain", GRAINS), ("focus", FOCUSES)):
        if params.get(key) not in (None, *known):
            raise InputError(f"{key} must be one of {', '.join(known)}, not {params[key]!r}.")
    cues = Cues(plans.in_plain_words(asked.question, asked.schema), asked.schema)
    focuses = [focus for focus, pattern in _FOCUS.items() if cues.take(pattern)]
    grain = _take_grain(cues)
    if _asks_when_off_plan(cues, asked) and (which := cues.take(_WHICH_UNIT)):
        focuses, grain = ["peak"], which[1].lower()
    if {"peak", "season"} & set(focuses):
        cues.take(_EXTREME)
    if spikes := cues.take(_SPIKES):
        grain = grain or next((unit for unit in GRAINS if spikes[0].endswith(f"{unit}s")), None)
    cues.take(_OVER_TIME)
    cues.take(_IDLE)
    reading = begin(replace(asked, question=cues.text))
    if isinstance(reading, Question):
        return reading
    draft = TrendDraft(reading, replace(asked, params=params))
    draft.fill(next(iter(focuses), None), grain)
    return draft.goal(read_premise(split(asked.question), against_plan=False))


def _take_grain(cues: Cues) -> str | None:
    """In "average daily revenue" and "revenue per day by month" the day belongs to the metric."""
    named = cues.take(
        rf"(?:({_UNIT})[ -](?:by|to|over|on)[ -]\1)|(?:by|each|every) ({_UNIT})(?! of)"
    )
    if named:
        return (named[1] or named[2]).lower()
    every = rf"(?<!average )(?<!mean )(?:{'|'.join(_EVERY)})(?! active| average| recurring)"
    if named := cues.take(every):
        return _EVERY[named[0].lower()]
    named = None if cues.find("average|mean") else cues.take(rf"per ({_UNIT})")
    return named[1].lower() if named else None


class TrendDraft(Draft):
    daily_hours = True

    def fill(self, focus: str | None, grain: str | None) -> None:
        reading, axis = self.reading, self.parsed.axis
        focus = self.params.get("focus") or focus or self.earlier("focus") or "direction"
        if axis is None:
            reading.ask("time", say("trend.no_time", table=reading.table.name), (), "unanswerable")
            return
        if focus == "hour" and not self.params.get("time") and not is_finer(axis.grain, "day"):
            axis = next((a for a in reading.table.times if is_finer(a.grain, "day")), axis)
            self.parsed = replace(self.parsed, axis=axis)
        if metric := self.fill_metric():
            self.note_sum(metric)
        where = self.fill_where()
        self.fill_dimensions()
        ask_about_leftovers(reading, self.parsed, self.params)
        if metric and (plan := self.parsed.plan):
            self._take_off_plan(metric, plan.text)
        spans = self._fill_period(focus)
        self.set("time", axis.sql, axis.label)
        self._fill_grain(axis, spans, self.params.get("grain", grain))
        self.values["focus"] = focus
        if not reading.questions:
            axes.note_rival_axes(reading, axis)
            if where is not None:
                self.check_rows(where, spans)

    def _take_off_plan(self, metric: Metric, wording: str) -> None:
        """What is followed through time is the gap."""
        plan = plans.expected_for(self.reading, metric, wording)
        if plan is None or not all(_is_plain_total(side.tree) for side in (metric, plan)):
            self._ask_to_ignore(wording)
            return
        gap = trees.difference(metric.tree.this.name, plan.tree.this.name)
        self.set("metric", to_sql(gap), f"{metric.label} minus {plan.label}")

    def _fill_period(self, focus: str) -> list[Span]:
        periods = self.parsed.periods
        if periods.baseline and "period" not in self.params:
            self._ask_to_ignore(periods.baseline.text)
        # The period of a forecast lies ahead, and all the history is shown instead.
        if focus == "forecast" and not self.params.get("period"):
            return []
        # After the answer about one period, "when did it start?" looks at the time before it too.
        explained = self.previous is not None and "baseline" in self.previous.params
        if explained and not (periods.period or self.params.get("period")):
            return []
        return self.fill_period()

    def _ask_to_ignore(self, phrase: str) -> None:
        text = say("trend.no_comparison", phrase=phrase)
        if self.reading.choose(f"unread:{phrase.casefold()}", text, ["ignore it"]) == 0:
            self.reading.note("ignored", word=phrase)

    def _fill_grain(self, axis: TimeAxis, spans: list[Span], asked: str | None) -> None:
        data = extent(axis)
        span = spans[0] if spans else data
        length = (min(span.end, data.end) - max(span.start, data.start)).total_seconds()
        buckets = {
            grain: length / GRAIN_SECONDS[grain]
            for grain in GRAINS
            if GRAIN_SECONDS[grain] >= GRAIN_SECONDS[axis.grain]
        }
        same = self.previous and self.previous.params.get("period") == self.values.get("period")
        asked = asked or (self.earlier("grain") if same else None)
        grain: str
        if asked:
            possible = [g for g, count in buckets.items() if count <= MOST_BUCKETS] or ["year"]
            grain = asked if asked in possible else possible[0]
            if grain != asked:
                units = {"asked": say(f"unit.{asked}"), "used": say(f"unit.{grain}")}
                self.reading.notes.append(say("trend.coarser", **units))
        else:
            rows = self.reading.table.rows * length / (data.end - data.start).total_seconds()
            grain = _sensible(buckets, rows, axis.grain)
        self.set("grain", grain, grain)


def _is_plain_total(tree: trees.Tree) -> bool:
    return isinstance(tree, exp.Sum) and isinstance(tree.this, exp.Column)


def _sensible(buckets: dict[Grain, float], rows: float, own: Grain) -> Grain:
    """Few enough buckets to read, with enough rows in each, while enough remain to test."""
    readable = [g for g, count in buckets.items() if count <= _READABLE.get(g, count)]
    for grain, coarser in pairwise(readable):
        filled = rows / max(buckets[grain], 1) >= (0.7 if grain == own else _ROWS_A_BUCKET)
        if filled or buckets[coarser] < _LEAST_BUCKETS:
            return grain
    return readable[-1]


READERS = {"trend": Reader(claim, read)}
