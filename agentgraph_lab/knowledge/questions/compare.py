"""Is a metric different in one group of rows than in another?"""

import re
from dataclasses import replace
from typing import Any

from sqlglot import exp

from agentgraph_lab.chain import Goal, Question, say
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.measuring.groups import group_names
from agentgraph_lab.knowledge.measuring.measure import take_apart
from agentgraph_lab.knowledge.measuring.population import MOST_LEVELS, columns_of
from agentgraph_lab.knowledge.reading import labels, names, sides, trees
from agentgraph_lab.knowledge.reading import params as given
from agentgraph_lab.knowledge.reading import vocabulary as english
from agentgraph_lab.knowledge.reading.aggregates import Metric
from agentgraph_lab.knowledge.reading.asked import Asked, Reader
from agentgraph_lab.knowledge.reading.conditions import combined, read_values, read_weekdays
from agentgraph_lab.knowledge.reading.context import MOST_CHOICES, Reading
from agentgraph_lab.knowledge.reading.dates import find_phrases
from agentgraph_lab.knowledge.reading.dimensions import given_dimension
from agentgraph_lab.knowledge.reading.draft import Draft, begin
from agentgraph_lab.knowledge.reading.intent import asks_about_change, column_words, flag_words
from agentgraph_lab.knowledge.reading.parsing import ask_about_leftovers
from agentgraph_lab.knowledge.reading.spans import is_finer
from agentgraph_lab.knowledge.reading.tables import choose_table
from agentgraph_lab.knowledge.reading.tagging import tagged
from agentgraph_lab.knowledge.reading.values import check_values
from agentgraph_lab.knowledge.reading.words import (
    Words,
    either,
    is_plural,
    singular,
    split,
    use,
)
from agentgraph_lab.sources.render import to_sql

KEYS = ("metric", "groups", "across", "time", "period", "dimensions", "where", "now")
CLAIM = 0.6
_PLAIN = {
    r"\b(?:after )?(?:controlling|adjusting|adjusted|allowing|accounting) for\b": "by",
    r"\bholding (.+?) (?:fixed|constant)\b": r"by \1",
    r"\b(?:statistically|really|reliably|any real|a real|outperforms?|stack up)\b": "",
    r"(?<=there )still\b": "",
    r"\bdifferences\b|\bdifferently\b|\bgap(?= between)": "difference",
    r"\bmore expensive\b|\b(?:sells?|sold|go(?:es)?) for more\b": "pricier",
    r"\bless expensive\b|\b(?:sells?|sold|go(?:es)?) for less\b": "cheaper",
    r"\b(?:those|ones) (?:without|(?:that|who) (?:do|are)(?: not|n't))(?=\W*$)": "the other",
    r"\b(?:more|less) (?:common|frequent|often)\b": "higher",
    r"^\W*(?:is|are) (.+?) (?:more|less) likely to (?:be |get |have )?(.+?)(?= than\b|\W*$)": (
        r"is \2 rate higher for \1"
    ),
    r"\bvaries\b": "vary",
    r"\bcompares\b": "compare",
    r"\bon average\b": "average",
    r"\b(?:every|any)(?:one|thing|where) else\b": "the other",
    r"\b(?:elsewhere|others|otherwise)\b": "the other",
    r"\bthe rest\b(?: of)?": "the other",
}
_TIMES = english.CALENDAR - sides.DAY_KINDS | english.among("usual usually normal normally period")
_OVER_TIME = (
    r"yoy|mom|wow|qoq|over time"
    r"|(?:by|over|on|across|between) (?:day|week|month|quarter|year)s?(?! of)"
)
_DIFFERS = (
    r"differs?|differently|differences? (?:between|in|by|across)|gap between"
    r"|(?:different|vary|varies) (?:by|across|between|among)|different (?:for|in|on|at) .+ and"
)


_GRADED = (
    "(?:higher|lower|more|less|fewer|longer|shorter|faster|slower|better|worse"
    "|bigger|larger|greater|smaller|cheaper)"
)
_ONE_SIDED = rf"^(?:(?:do|does|is|are) .+ {_GRADED}|why (?:is|are) .+ {_GRADED} (?:on|for|among))"
_HOW_OFTEN = re.compile(r"\b(?:more|less) (?:common|frequent|often)\b", re.IGNORECASE)
# Whatever follows picks out some rows, even if it is no listed value: "for patients over 75".
_PLACED = rf"^(?:do|does|is|are) .+ {_GRADED}(?: \S+){{0,2}} (?:for|in|on|at|among|when) \S+"
_EFFECT = re.compile(
    r"^\W*(?:does|do) (?:being )?(?P<group>.+?) "
    r"(?:improve|increase|raise|boost|lift|reduce|lower|help|hurt) (?P<metric>.+)",
    re.IGNORECASE,
)
_BECOMING = english.among(
    "getting becoming going now lately recently still trending moment present currently"
)
_LISTS = r"^(?:list|top|count|how many(?! more| fewer)|which(?! is| has| one))"
# Amounts whose total is what people compare. Of tips or salaries it is the average.
_FLOWS = english.among("revenue sale turnover gmv profit cost spend quantity unit total count")


def claim(asked: Asked) -> float:
    if any(asked.params.get(key) for key in ("groups", "across")):
        return 0.95
    asked = _with_effect_as_gap(asked)
    words = split(asked.question)
    if any(asked.params.get(key) is not None for key in ("baseline", "expected")):
        return 0
    moves = (english.RISES | english.FALLS - {"down"}) - flag_words(words, asked.schema)
    if _is_about_periods(words) or words.has(moves):
        return 0
    if any(words.scan(_LISTS)):
        return 0
    marked = sides.find_marker(words) is not None or _is_against_rest(asked)
    if marked or words.has(sides.COMPARING) or any(words.scan(_DIFFERS, spelled=True)):
        return CLAIM
    follows = asked.previous is not None and asked.previous.pattern == "compare"
    goes_on = r"^(?:and|only|what about|how about|why(?: is that)?(?= \?|$))"
    return CLAIM * (follows and any(words.scan(goes_on)))


def _with_effect_as_gap(asked: Asked) -> Asked:
    """In "does the treatment improve recall?" the treatment is a group of rows."""
    found = _EFFECT.match(asked.question)
    if not found or not sides.groups_named(split(f"for {found['group']}"), asked.schema):
        return asked
    metric = found["metric"].rstrip("?. ")
    return replace(asked, question=f"is {metric} higher for {found['group']}?")


def _is_against_rest(asked: Asked) -> bool:
    """In "do urgent tickets take longer?" one group is named, and no other group or period."""
    words = split(asked.question)
    if asked.previous or sides.find_marker(words) or not any(words.scan(_ONE_SIDED, True)):
        return False
    groups = sides.groups_named(words, asked.schema)
    own = {term.key for group in groups for term in group} | column_words(words, asked.schema)
    own |= flag_words(words, asked.schema)
    keys = {term.key for term in words} - own - {"weekend", "weekday"}
    if find_phrases(words) or keys & (_TIMES | _BECOMING | english.CHANGES):
        return False
    has_figure = any(term.kind in ("number", "date") for term in words)
    return any(words.scan(_PLACED, spelled=True)) or (not has_figure and len(groups) == 1)


def _is_about_periods(words: Words) -> bool:
    """Or about a plan. Either is a change to explain."""
    if len(find_phrases(words)) > 1 or any(words.scan(_OVER_TIME)):
        return True
    marker = sides.find_marker(words)
    if marker is None:
        return words.has(english.PLANS - {"plan"})
    other = words.after(
        marker, english.ARTICLES | english.among(". in on for it was were we this what")
    )
    # "Plan A" and "the Pro plan" are groups.
    if other.key == "plan" and (name := words.after(other)).text[:1].isupper():
        return name.key in english.CALENDAR
    dated = other.kind == "date" or re.fullmatch(r"(19|20)\d\d|q[1-4]|h[12]", other.key)
    return bool(dated) or other.key in (_TIMES - {"weekday", "weekend"}) | english.PLANS


def read(asked: Asked) -> Goal | Question:
    given.check(asked.params, KEYS)
    if asked.params.get("groups") and asked.params.get("across"):
        raise InputError("Give either groups or across: each replaces the other.")
    asked = _with_effect_as_gap(asked)
    question = asked.question
    if lone := _is_against_rest(asked):
        question = f"{question.rstrip('?. ')} than the rest"
    for pattern, plain in _PLAIN.items():
        question = re.sub(pattern, plain, question, flags=re.IGNORECASE)
    reading = begin(_with_table(replace(asked, question=question)))
    if isinstance(reading, Question):
        return reading
    draft = CompareDraft(reading, asked)
    draft.fill(as_rate=bool(_HOW_OFTEN.search(asked.question)), lone=lone)
    # A note must not quote a word of the rewording.
    reworded = {word for word in ("pricier", "cheaper") if word not in asked.question.lower()}
    reading.notes[:] = [note for note in reading.notes if note.args.get("word") not in reworded]
    return draft.goal()


def _with_table(asked: Asked) -> Asked:
    """Groups need no time, so the words that compare must not favour the tables that have one."""
    if asked.table or (asked.previous and asked.previous.table in asked.schema):
        return asked
    words = split(asked.question)
    plain = " ".join(term.text for term in words if not asks_about_change(Words([term])))
    table = choose_table(plain, asked.schema, asked.params, asked.replies)
    return asked if isinstance(table, Question) else replace(asked, table=table.name)


class CompareDraft(Draft):
    daily_hours = True

    def __init__(self, reading: Reading, asked: Asked) -> None:
        words = reading.words
        sides.repeat_column(words)
        sides.drop_row_nouns(reading)
        overridden = any(asked.params.get(key) for key in ("groups", "across"))
        marker, rest = sides.find_marker(words), sides.take_rest(reading)
        with reading.muted(overridden):
            self.column = sides.take_column(reading)
        super().__init__(reading, asked)
        with reading.muted(overridden):
            self.tests = sides.take_sides(reading, self.parsed, marker, rest)
            self.column = self.column or self._column_split_by()
            if not (self.tests or self.column):
                self.tests = self._lone_side()
        # In "than private patients" the noun only carries the value.
        carriers = (t for t in words.free() if t.columns and is_plural(t.key))
        use(*(t for t in carriers if self.tests and words.before(t).values))
        if marker and (self.tests or overridden):
            marker.used = True
        words.take(either(sides.COMPARING | sides.DIFFERING | {"between", "each"}))

    def _column_split_by(self) -> trees.Tree | None:
        """Beside two groups, "by store" names what to hold fixed."""
        found = self.parsed.dimensions
        has_groups = self.tests or (self.earlier("groups") and not self._says_compare)
        return found.pop(0) if found and not has_groups else None

    @property
    def _says_compare(self) -> bool:
        return self.reading.words.has(sides.COMPARING | sides.DIFFERING)

    def _lone_side(self) -> list[trees.Tree]:
        """Reads "how does the West differ?", and "what about East?" after West against North."""
        conditions, earlier = self.parsed.conditions, self.earlier("groups")
        kept: list[trees.Tree] = []
        if earlier:
            kept = [trees.trusted(earlier[0])] * (len(earlier) > 1)
            found = [c for c in conditions if set(trees.columns_in(c.tree)) == columns_of(earlier)]
        else:
            found = conditions[:1] if len(conditions) == 1 and self._says_compare else []
        for condition in found[:1]:
            conditions.remove(condition)
            self.reading.questions.extend(condition.doubts)
            return list(dict.fromkeys([*kept, condition.test]))
        return []

    def fill(self, as_rate: bool, lone: bool) -> None:
        """`lone` tells that the question names one group, and nothing to set it against."""
        self._prefer_rate(as_rate)
        if metric := self.fill_metric():
            self._prefer_average(metric)
            if lone and isinstance(metric.tree, exp.Count | exp.Filter):
                self._prefer_peers()
        where = self.fill_where()
        self._fill_groups()
        self.fill_dimensions()
        if self.parsed.periods.baseline or self.parsed.plan:
            self.reading.ask("compare:periods", say("compare.ask.periods"), (), "unanswerable")
        ask_about_leftovers(self.reading, self.parsed, self.params)
        spans = self.fill_period()
        if axis := self.parsed.axis:
            self.set("time", axis.sql, axis.label)
        if not self.reading.questions:
            self._count_per_day()
            if where is not None:
                self.check_rows(where, spans)

    def _prefer_rate(self, as_rate: bool) -> None:
        """Groups differ in size, so "better for returns" and "churn less" are about shares."""
        phrase, words = self.parsed.metric, self.reading.words
        states = [condition for condition in self.parsed.conditions if condition.state]
        if len(states) == 1 and not (phrase.has_subject or self.previous or self.params):
            self.parsed.conditions.remove(states[0])
            phrase.states, phrase.rate = states, "rate"
        elif phrase.states and not (phrase.rate or phrase.aggregate or phrase.per):
            noun = words.before(phrase.states[0].terms[0])
            if as_rate or (noun in phrase.operands and words.before(noun).values):
                phrase.rate = "rate"

    def _prefer_average(self, metric: Metric) -> None:
        """A total mostly tells which group is larger, so it must be asked for or be customary."""
        phrase, summed, words = self.parsed.metric, metric.tree.this, self.reading.words
        said = phrase.aggregate or self.params.get("metric") or self.previous
        defined = any(term.meaning for term in phrase.operands)
        plain = isinstance(metric.tree, exp.Sum) and isinstance(summed, exp.Column)
        outnumbered = self._is_outnumbered()
        if said or defined or not plain:
            return
        if self.reading.table.panel and names.has_plural(summed.name) and not outnumbered:
            return
        of_people = any(singular(term.key) in english.PEOPLE for term in words)
        stems = names.stems(summed.name)
        customary = stems & _FLOWS or stems - english.SILENT_PARTS <= {"value"}
        if of_people or not customary or outnumbered:
            self.set("metric", to_sql(exp.Avg(this=summed.copy())), f"average {summed.name}")

    def _prefer_peers(self) -> None:
        """A count has no average, so one group's is set beside those of the others, one by one."""
        if self._is_outnumbered() and isinstance(test := self.tests[0], exp.EQ):
            self.tests, self.column = [], test.this

    def _is_outnumbered(self) -> bool:
        """One ward's total is below that of all the others together, whatever its costs are."""
        if len(self.tests) != 1 or self.tests[0].find(exp.Dayname):
            return False
        columns = [self.reading.table.columns[name] for name in trees.columns_in(self.tests[0])]
        return any(c.distinct > 2 or names.true_value(c) is not None for c in columns)

    def _fill_groups(self) -> None:
        groups, across = self.params.get("groups"), self.params.get("across")
        if not (groups or across or self.tests or self.column):
            groups, across = self.earlier("groups"), self.earlier("across")
        if groups:
            self._set_groups([self._given_group(text) for text in _texts(groups)])
        elif across:
            if not isinstance(across, str):
                raise InputError(f"across must be a name or SQL, as text, not {across!r}.")
            self._set_across(given_dimension(self.reading, across, self.parsed.axis))
        elif self.tests:
            self._set_groups(self.tests)
        elif self.column:
            self._set_across(self.column)
        else:
            self._ask_for_column("compare.ask.groups")

    def _given_group(self, text: str) -> trees.Tree:
        """A value such as "West", a word such as "weekends", or an SQL condition."""
        reading, axis = self.reading, self.parsed.axis
        if not re.search(r"[=<>(\"]|\s(?:is|like|between)\s", text, re.IGNORECASE):
            phrase = tagged(reading, f"for {text}")
            found = read_values(phrase)
            found += read_weekdays(phrase.words, trees.trusted(axis.sql)) if axis else []
            if len(found) != 1 or len(phrase.words.free()) > 1:
                raise InputError(f"The group {text!r} is no value in the data, nor a condition.")
            reading.questions.extend(found[0].doubts)
            return combined(phrase.words, found)[0]
        test = given.condition(text, reading.table)
        check_values(reading, test)
        return test

    def _set_groups(self, tests: list[trees.Tree]) -> None:
        reading, tests = self.reading, list(dict.fromkeys(tests))
        shown = group_names(tests)
        self.set("groups", [to_sql(test) for test in tests], " against ".join(shown))
        apart = all(isinstance(t, exp.EQ) and t.this == tests[0].this for t in tests)
        if len(tests) > 1 and not (apart or reading.questions):
            pairs = [exp.and_(a, b) for n, a in enumerate(tests) for b in tests[:n]]
            if reading.has_rows(trees.trusted(to_sql(exp.or_(*pairs)))):
                reading.notes.append(say("compare.note.overlap"))

    def _set_across(self, tree: trees.Tree) -> None:
        known = self.reading.table.columns.get(tree.name) if isinstance(tree, exp.Column) else None
        if known and known.distinct > MOST_LEVELS and not known.edges:
            self._ask_for_column("compare.ask.many_values", column=known.name)
        else:
            self.set("across", to_sql(tree), labels.in_words(tree))

    def _ask_for_column(self, key: str, **args: str) -> None:
        choices = [
            column.name
            for column in self.reading.table.columns.values()
            if column.role == "dimension" and 1 < column.distinct <= MOST_LEVELS
            if not names.is_quantity(column)
        ][: 2 * MOST_CHOICES]
        place = self.reading.choose("compare:across", say(key, **args), choices, "unanswerable")
        if place is not None:
            self._set_across(trees.column(choices[place]))

    def _count_per_day(self) -> None:
        """Five weekdays outweigh two weekend days, so their totals are taken per day."""
        axis, table = self.parsed.axis, self.reading.table
        texts = self.values.get("groups") or [self.values["across"]]
        if axis is None or is_finer("day", axis.grain) or "DAYNAME(" not in texts[0]:
            return
        days = trees.count_distinct(trees.truncated(trees.trusted(axis.sql), "day"))
        total = trees.trusted(self.values["metric"])
        if isinstance(total, exp.Div) and to_sql(total.expression) == to_sql(days):
            total = total.this
        if take_apart(to_sql(total), table).shape in ("count", "sum"):
            label = labels.aggregate_in_words(total, table).removeprefix("number of ")
            top = exp.paren(total) if isinstance(total, exp.Binary) else total
            self.set("metric", to_sql(trees.divided(top, days)), f"{label} per day")
            self.reading.notes.append(say("compare.note.per_day"))


def _texts(groups: Any) -> list[str]:
    texts = groups
    if isinstance(groups, str):
        texts = re.split(r"\s+(?:vs\.?|versus|against)\s+", groups)
        texts = texts if re.search("[('\"]", groups) else [p for t in texts for p in t.split(",")]
    if not isinstance(texts, list | tuple) or not all(
        isinstance(t, str) and t.strip() for t in texts
    ):
        raise InputError(f"groups must be a list of values or SQL conditions, not {groups!r}.")
    return [text.strip() for text in texts]


READERS = {"compare": Reader(claim, read)}
