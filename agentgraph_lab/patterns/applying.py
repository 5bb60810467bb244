"""Reads a question for a pattern of one's own. Its defaults fill only what was left unsaid."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from agentgraph_lab.chain import Goal, Question, Sentence, say
from agentgraph_lab.chain.pattern import Pattern
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.queries.query_edits import tables_read
from agentgraph_lab.knowledge.questions import READERS
from agentgraph_lab.knowledge.reading import axes, labels, trees
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.draft import begin
from agentgraph_lab.knowledge.reading.params import KEYS
from agentgraph_lab.knowledge.reading.parsing import Parsed, parse
from agentgraph_lab.knowledge.reading.subject import named_metric
from agentgraph_lab.patterns import filling, triggers
from agentgraph_lab.patterns.conflicts import conflicts
from agentgraph_lab.patterns.library import own_parameters
from agentgraph_lab.patterns.plain_reading import placeholders, read_plainly
from agentgraph_lab.sources.render import to_sql


class Application:
    """One question, as read for one pattern."""

    def __init__(self, pattern: Pattern, asked: Asked) -> None:
        self.pattern = pattern
        self._own = own_parameters(pattern)
        self._given = dict(asked.params)
        self.table = _table(pattern, asked)
        self.asked = replace(
            asked,
            pattern=pattern.name,
            params={key: value for key, value in asked.params.items() if key not in self._own},
            replies={**pattern.replies, **asked.replies},
            schema={self.table: asked.schema[self.table]} if self.table else asked.schema,
            whole_schema=asked.schema,
        )
        self._follows = asked.previous is not None and asked.previous.pattern == pattern.name

    def words(self, text: str | None = None) -> Reading | Question:
        return begin(self._cleaned if text is None else replace(self.asked, question=text))

    @cached_property
    def _cleaned(self) -> Asked:
        """Without the words that only call for the pattern, which no reader would know."""
        reading, question = begin(self.asked), self.asked.question
        if not self.pattern.reader or isinstance(reading, Question):
            return self.asked
        defined = " ".join(self.asked.replies).casefold()
        for term in triggers.own_terms(self.pattern, reading, self.asked):
            if term.unknown and term.key not in defined:
                question = re.sub(rf"(?<!\w){re.escape(term.text)}(?!\w)", " ", question)
        name = r"[\s_-]+".join(map(re.escape, re.split(r"[\s_-]+", self.pattern.name)))
        shorter = re.sub(rf"(?i)(?<!\w){name}(?!\w)", " ", self.asked.question)
        if triggers.is_named(self.pattern, self.asked.question) and "metric" in self._defaults:
            question = re.sub(r"(?i)\b(run|use|pattern)\b", " ", shorter)
        cleaned = replace(self.asked, question=question)
        # A reader may have words of its own among them.
        needless = cleaned == self.asked or isinstance(self._read(self.asked, {}), Goal)
        return self.asked if needless else cleaned

    @cached_property
    def _parsed(self) -> Parsed | None:
        reading = self.words()
        return None if isinstance(reading, Question) else parse(reading, {}, None)

    @cached_property
    def _defaults(self) -> dict[str, Any]:
        return {k: v for k, v in self.pattern.defaults.items() if k not in self._own}

    @cached_property
    def unaided(self) -> Goal | Question:
        """As read with no default."""
        return self._read(self._cleaned, {})

    @cached_property
    def names_no_metric(self) -> bool:
        if self.asked.params.get("metric") or self.asked.previous:
            return False
        if isinstance(self.unaided, Question):
            aggregate = self._parsed and self._parsed.metric.aggregate
            if self.unaided.key == "metric" and not aggregate:
                return True
        elif any(note.key == "reading.default_metric" for note in self.unaided.notes):
            return True
        parsed = self._parsed
        if parsed is None or isinstance(self.unaided, Goal):
            return False
        doubts = parsed.unknowns or any(condition.doubts for condition in parsed.conditions)
        return not (parsed.metric.has_subject or parsed.metric.aggregate or doubts)

    def is_about_its_metric(self) -> bool:
        """Whether the question itself names the metric that the pattern is made for."""
        goal, wanted = self.unaided, self._defaults.get("metric")
        reading = self.words("")
        if not wanted or isinstance(goal, Question) or isinstance(reading, Question):
            return False
        table = reading.table
        if wanted in table.metrics:
            wanted = table.metrics[wanted].sql
        try:
            tree = trees.parse(wanted, table, "metric")
        except InputError:
            tree = None
        if tree is None or not trees.is_aggregate(tree):
            named = named_metric(reading, wanted, next(iter(table.times), None))
            tree = named.tree if named else None
        return tree is not None and to_sql(tree) == goal.params.get("metric")

    def read(self) -> Goal | Question:
        taken: dict[str, Any] = {}
        if "metric" in self._defaults and self.names_no_metric:
            taken["metric"] = self._defaults["metric"]
        said = self._read(self._cleaned, taken) if taken else self.unaided
        if isinstance(said, Question):
            return said
        # A follow-up has the defaults already, or has changed them on purpose.
        more = {} if self._follows else self._unsaid(said)
        goal = self._read(self._cleaned, taken | more) if more else said
        if isinstance(goal, Question):
            return goal
        name = self.pattern.name
        shown = dict(goal.labels)
        if "where" in more:
            asked = set(map(to_sql, filling.conditions(said)))
            added = [test for test in filling.conditions(goal) if to_sql(test) not in asked]
            shown["where"] = labels.in_words(trees.all_of(added or filling.conditions(goal)))
        notes = [
            say("pattern.default", pattern=name, name=key, value=shown.get(key, str(value)))
            for key, value in (taken | more).items()
        ]
        if "metric" in self._defaults and not taken and not self.is_about_its_metric():
            notes.append(say("pattern.other_metric", pattern=name, metric=self._defaults["metric"]))
        notes += [say("pattern.note", pattern=name, text=text) for text in self.pattern.notes]
        whole = self._with_own(goal, notes)
        if isinstance(whole, Question):
            return whole
        return replace(whole, notes=(*whole.notes, *conflicts(self.pattern, whole, self.asked)))

    def _read(self, asked: Asked, defaults: Mapping[str, Any]) -> Goal | Question:
        asked = replace(asked, params={**defaults, **asked.params})
        if self.pattern.reader:
            return READERS[self.pattern.reader].read(asked)
        return read_plainly(self.pattern, asked)

    def _unsaid(self, said: Goal) -> dict[str, Any]:
        open_to = {
            key: value
            for key, value in self._defaults.items()
            if key != "metric" and key not in self._given and not self._says(key, said)
        }
        if "where" in open_to and "where" in said.params:
            # The question's filter narrows the pattern's, and replaces it on the same column.
            table = self.asked.schema[said.table]
            asked = trees.conjuncts(trees.trusted(said.params["where"]))
            columns = {name for test in asked for name in trees.columns_in(test)}
            ruled = [trees.parse(rule.where or "", table, "A rule") for rule in table.rules]
            columns -= {name for test in ruled for name in trees.columns_in(test)}
            usual = trees.conjuncts(trees.parse(open_to.pop("where"), table, "where"))
            if kept := [test for test in usual if not columns & set(trees.columns_in(test))]:
                open_to["where"] = to_sql(trees.all_of(kept + asked))
        return open_to

    def _says(self, key: str, said: Goal) -> bool:
        parsed = self._parsed
        if key in ("where", "now") or parsed is None:
            return False
        if key == "period":
            return parsed.periods.period is not None
        if key in ("baseline", "expected"):
            compares = any(self._given.get(other) for other in ("baseline", "expected"))
            return bool(compares or parsed.periods.baseline or parsed.plan)
        if key == "time":
            reading = self.words()
            return isinstance(reading, Reading) and axes.read_axis(reading) is not None
        if key in KEYS or key not in said.params:
            return key in said.params
        # A reader's own parameter was only assumed if no words at all give the same.
        bare = self._read(replace(self.asked, question=""), {"metric": said.params.get("metric")})
        return isinstance(bare, Question) or bare.params.get(key) != said.params[key]

    def _with_own(self, goal: Goal, notes: list[Sentence]) -> Goal | Question:
        """Adds the parameters that only the pattern's steps use."""
        previous = self.asked.previous.params if self._follows and self.asked.previous else {}
        filtered = trees.columns_in(trees.trusted(goal.params.get("where", "TRUE")))
        usual = {k: v for k, v in (self.pattern.defaults | previous).items() if k not in filtered}
        known = usual | filling.stated_values(goal) | self._given
        own = {key: known[key] for key in self._own if key in known}
        optional = {name for step in self.pattern.steps for name in step.needs}
        for key in self._own:
            if key not in own and key not in optional and key in placeholders(self.pattern):
                if (reply := self.asked.replies.get(f"parameter:{key}")) is None:
                    text = say("pattern.which_value", pattern=self.pattern.name, name=key)
                    return Question(f"parameter:{key}", text)
                own[key] = int(reply) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", reply) else reply
        shown = ", ".join(f"{key} = {value}" for key, value in own.items())
        label = f"{self.pattern.name} ({shown})" if shown else self.pattern.name
        return replace(
            goal,
            params=goal.params | own,
            labels=goal.labels | {"own_pattern": label},
            notes=(*goal.notes, *notes),
        )


def _table(pattern: Pattern, asked: Asked) -> str | None:
    """The one that it is made for, if that can be told."""
    metric = str(pattern.defaults.get("metric"))
    names = [pattern.table] + [name for name, t in asked.schema.items() if metric in t.metrics]
    if not pattern.reader:
        for step in pattern.steps:
            query = str(step.params.get("query", ""))
            read = tables_read(filling.PIECES.sub(lambda p: "1" if p["name"] else p[0], query))
            names += [name for name in asked.schema if name.lower() in read]
        names += asked.schema
    return next((name for name in names if name in asked.schema), None)
