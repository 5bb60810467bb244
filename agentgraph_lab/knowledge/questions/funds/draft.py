"""Each part of the goal comes from `params`, else from the question, else from the goal before."""

import re
from datetime import datetime
from typing import Any

import pandas as pd
from sqlglot import exp

from agentgraph_lab.analysis.funds.motifs import MOTIFS
from agentgraph_lab.chain import Goal, Question, say
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.graph import Graph
from agentgraph_lab.knowledge.money import Money
from agentgraph_lab.knowledge.questions.funds import bounds, cues
from agentgraph_lab.knowledge.questions.funds.accounts import ORDINARY, Accounts, Mention
from agentgraph_lab.knowledge.reading import labels, trees
from agentgraph_lab.knowledge.reading import params as given
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.words import split
from agentgraph_lab.sources.render import to_sql

KEYS = ["accounts", "to", "screen", "direction", "period", "steps", "amount", "motifs", "exclude"]
KEYS += ["where", "now", "edge_types", "properties"]
DIRECTIONS = {"forward": "forward", "backward": "backward", "both": "both_ways"}
# A label is worded by its key, and any pattern may have parameters of these names.
LABELS = {"amount": "transfer_amount", "to": "reaching", "steps": "time_steps"}
SCREEN = "screen all accounts"
_WITHOUT = re.compile(
    r"\b(?:without|exclud\w+|except|ignor\w+|leav(?:e|ing) out|apart from|other than|not via)\b"
    r"|不含|排除|除了|不包括",
    re.IGNORECASE,
)
_REACHES = re.compile(
    r"(?:\b(?:reach(?:e[sd])?|to|up (?:with|at|in))(?: account)?|[到向](?:账户)?)\s*$", re.I
)
_NARROWS = re.compile(r"\b(?:via|using|only|by|in)\s+(?:the |an? )?([^\W\d]{3,})", re.IGNORECASE)


def read(asked: Asked) -> Goal | Question:
    given.check(asked.params, KEYS)
    graph = asked.graph
    if graph is None:
        return Question("funds:graph", say("funds.ask.no_graph"), outcome="unanswerable")
    if not Money.of(graph).types:
        lacks = "no_time" if any(edge.has_amount for edge in graph.model.edges) else "no_amount"
        text = say(f"funds.ask.{lacks}", table=graph.model.table)
        return Question("funds:graph", text, outcome="unanswerable")
    return FundsDraft(asked, graph).goal()


class FundsDraft:
    """`text` is what is left of the question."""

    def __init__(self, asked: Asked, graph: Graph) -> None:
        self.asked, self.graph, self.params = asked, graph, asked.params
        self.money = Money.of(graph, asked.params)
        self.text = cues.text_of(asked)
        table = asked.schema[graph.model.table]
        self.reading = Reading(split(""), table, asked.replies, asked.query)
        previous = asked.previous
        self.earlier = previous.params if previous and previous.pattern == asked.pattern else {}
        self.values: dict[str, Any] = {}
        self.labels: dict[str, str] = {}

    def goal(self) -> Goal | Question:
        steps = None
        if self.graph.model.time == "number":
            steps, self.text = bounds.take_steps(self.text)
        amount, self.text = bounds.take_amount(self.text)
        where = self._take_values()
        self._fill_accounts()
        self._fill_motifs()
        for key, said in (("amount", amount), ("steps", steps)):
            if (value := self._pick(key, said)) is not None:
                ends = bounds.given_range(value, key)
                self._set(key, ends, bounds.range_label(ends))
        if "steps" in self.values and self.graph.model.time != "number":
            raise InputError("steps is for data whose time is a number. Give period instead.")
        self._fill_period()
        if text := self._pick("where", where):
            tree = given.condition(text, self.reading.table)
            self._set("where", to_sql(tree), labels.in_words(tree))
        if self.reading.questions:
            return self.reading.questions[0]
        self.values["edge_types"] = self.money.types
        self.values["properties"] = [self.money.currency] if self.money.currency else []
        table, notes = self.graph.model.table, tuple(self.reading.notes)
        return Goal(self.asked.pattern, table, self.values, self.labels, notes=notes)

    def _pick(self, key: str, said: Any) -> Any:
        return self.params[key] if key in self.params else said or self.earlier.get(key)

    def _set(self, key: str, value: Any, label: str) -> None:
        self.values[key], self.labels[LABELS.get(key, key)] = value, label

    def _fill_accounts(self) -> None:
        accounts, text = Accounts(self.asked, self.graph, self.money), self.text
        said: dict[str, list[Mention]] = {"accounts": [], "to": [], "exclude": []}
        for mention in accounts.mentions(text):
            before = text[: mention.start]
            clause = re.split(r"[.?;，。？]\s*|, (?=where|who|trace)", before)[-1]
            reached = said["accounts"] and _REACHES.search(before)
            key = "exclude" if _WITHOUT.search(clause) else "to" if reached else "accounts"
            said[key].append(mention)
            self.text = bounds.blanked(self.text, mention.start, mention.end)
        screens = self.params.get("screen") and not self.params.get("accounts")
        anew = said["accounts"] or cues.ALL.search(text) or "accounts" in self.params
        for key, mentions in said.items():
            if screens and key != "exclude":
                continue
            if key in self.params or not (mentions or (anew and key != "exclude")):
                mentions = accounts.given(ids) if (ids := _ids(self._pick(key, None), key)) else []
            elif key == "exclude" and self.earlier.get(key):
                mentions = [*accounts.given(self.earlier[key]), *mentions]
            found = [accounts.settled(mention, self.reading) for mention in mentions]
            if ids := list(dict.fromkeys(filter(None, found))):
                self._set(key, ids, ", ".join(ids))
        self._fill_direction(accounts, cues.text_of(self.asked))

    def _fill_direction(self, accounts: Accounts, text: str) -> None:
        said = "forward" if "to" in self.values else cues.direction_in(text)
        about_shapes = cues.LAUNDERING.search(text) or cues.motifs_in(text)
        traces = said or cues.TRACING.search(text)
        screens = about_shapes or cues.ALL.search(text) or cues.SUSPICION.search(text)
        if "accounts" not in self.values and traces and not (screens or self.params.get("screen")):
            self._ask_whose(accounts)
        if "accounts" not in self.values:
            self.values.pop("to", None)
            self.labels.pop(LABELS["to"], None)
            self._set("screen", True, "")
            return
        if set(self.values["accounts"]) <= set(self.values.get("exclude", ())):
            self.reading.ask("funds:left_out", say("funds.ask.left_out"), (), "unanswerable")
        afresh = about_shapes or cues.TRACING.search(text)
        direction = self._pick("direction", said or (afresh and "both")) or "both"
        if not isinstance(direction, str) or direction not in DIRECTIONS:
            raise InputError(f"direction must be forward, backward or both, not {direction!r}.")
        self.values["direction"], self.labels[DIRECTIONS[direction]] = direction, ""

    def _ask_whose(self, accounts: Accounts) -> None:
        reply = self.asked.replies.get("funds:whose", "")
        found = (
            [one for mention in accounts.mentions(reply) for one in mention.ids] if reply else []
        )
        if found:
            self._set("accounts", found, ", ".join(found))
        else:
            self.reading.choose("funds:whose", say("funds.ask.account"), [SCREEN], "unanswerable")

    def _fill_motifs(self) -> None:
        # Asked whether an account is in a cycle, other patterns still come as runners-up.
        value = self._pick("motifs", cues.motifs_in(self.text))
        motifs = [name.replace("-", "_") for name in _ids(value, "motifs")]
        if odd := [name for name in motifs if name not in MOTIFS]:
            raise InputError(f"There is no motif {odd[0]!r}. Motifs: {', '.join(MOTIFS)}.")
        if motifs:
            self._set("motifs", motifs, ", ".join(name.replace("_", "-") for name in motifs))

    def _take_values(self) -> str | None:
        """A condition from the values of transfers that are named, such as a channel."""
        tests: list[exp.Expr] = []
        own = {
            name for edge in self.money.model.typed(self.money.types) for name in edge.properties
        }
        for name, column in self.reading.table.own_columns.items():
            picked: dict[bool, list[str]] = {}
            for value in column.values if name in own and column.type == "text" else ():
                case = 0 if value.lower() in ORDINARY or len(value) < 3 else re.IGNORECASE
                word = rf"(?<![A-Za-z0-9_]){re.escape(value)}s?(?![A-Za-z0-9_])"
                plain = value.islower() and not case
                if (
                    column.complete
                    and value
                    and not plain
                    and (m := re.search(word, self.text, case))
                ):
                    picked.setdefault(bool(_WITHOUT.search(self.text[: m.start()])), []).append(
                        value
                    )
                    self.text = bounds.blanked(self.text, *m.span())
            for negated, values in picked.items():
                test = trees.one_of(trees.column(name), values)
                tests.append(exp.not_(test) if negated else test)
        return to_sql(exp.and_(*tests)) if tests else None

    def _fill_period(self) -> None:
        reading, text = self.reading, self.text
        if self.asked.typed:
            # Dates are read from the English, where an id must not pass for a year.
            ids = [one for key in ("accounts", "to", "exclude") for one in self.values.get(key, ())]
            text = " ".join(
                word for word in self.asked.question.split() if word.strip("?") not in ids
            )
        reading.words = split(text)
        now = self._pick("now", None) and given.moment(self._pick("now", None), "now")
        if now:
            self._set("now", now.isoformat(), now.date().isoformat())
        with reading.muted():
            named = bounds.names_a_period(reading) and "period" not in self.params
        left = " ".join(term.text for term in reading.words.free())
        for word in _NARROWS.findall(left) if not self.asked.typed else ():
            if word.lower() not in ORDINARY and not cues.motifs_in(word):
                reading.note("ignored", word=word)
        value = None if named else self._pick("period", None)
        if not named and value is None:
            return
        if self.graph.model.time == "number":
            reading.ask("funds:dates", say("funds.ask.dates"), (), "unanswerable")
            return
        reading.words = split(text)
        if span := bounds.read_period(reading, bounds.clock_of(*self._extent(), now), value):
            self._set("period", span.iso(), span.label)

    def _extent(self) -> tuple[datetime, datetime]:
        if len(axes := self.reading.table.times) == 1:
            return axes[0].first, axes[0].last
        seen = self.asked.query(self.graph.degrees(None, self.money.types))
        ends = pd.Timestamp(seen["time"].min()), pd.Timestamp(seen["last_time"].max())
        first, last = (end.tz_localize(None).to_pydatetime(warn=False) for end in ends)
        return first, last


def _ids(value: Any, key: str) -> list[str]:
    values = [] if value is None else list(value) if pd.api.types.is_list_like(value) else [value]
    if not all(isinstance(one, str) or pd.api.types.is_integer(one) for one in values):
        raise InputError(f"{key} must be a name or a list of them, not {value!r}.")
    return [str(one) for one in values]
