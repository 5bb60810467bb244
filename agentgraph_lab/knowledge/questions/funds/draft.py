"""Each part of the goal comes from `params`, else from the question, else from the goal before."""

import re
from datetime import datetime
from typing import Any

import pandas as pd

from agentgraph_lab.analysis.funds.motifs import MOTIFS
from agentgraph_lab.chain import Goal, Question, say
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.graph import Graph
from agentgraph_lab.knowledge.money import Money
from agentgraph_lab.knowledge.questions.common import blanked, params_before
from agentgraph_lab.knowledge.questions.funds import bounds, cues, leftovers
from agentgraph_lab.knowledge.questions.funds.accounts import Accounts
from agentgraph_lab.knowledge.questions.funds.roles import ROLES, roles_of
from agentgraph_lab.knowledge.questions.funds.values import take_values
from agentgraph_lab.knowledge.reading import labels
from agentgraph_lab.knowledge.reading import params as given
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.context import Reading
from agentgraph_lab.knowledge.reading.words import split
from agentgraph_lab.sources.render import to_sql

KEYS = ["accounts", "to", "screen", "direction", "period", "steps", "amount", "motifs", "exclude"]
KEYS += ["counterparties", "onward", "hops", "top", "where", "now", "edge_types", "properties"]
DIRECTIONS = {"forward": "forward", "backward": "backward", "both": "both_ways"}
# A label is worded by its key, and any pattern may have parameters of these names.
LABELS = {"amount": "transfer_amount", "to": "reaching", "steps": "time_steps"}
LABELS |= {"hops": "most_hops", "top": "strongest"}
SCREEN = "screen all accounts"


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
    """`text` is what is left of the `question`."""

    def __init__(self, asked: Asked, graph: Graph) -> None:
        self.asked, self.graph, self.params = asked, graph, asked.params
        self.money = Money.of(graph, asked.params)
        self.accounts = Accounts(asked, graph, self.money)
        self.question = self.text = asked.typed or asked.question
        table = asked.schema[graph.model.table]
        self.reading = Reading(split(""), table, asked.replies, asked.query)
        self.earlier = params_before(asked, asked.pattern)
        self.values: dict[str, Any] = {}
        self.labels: dict[str, str] = {}

    def goal(self) -> Goal | Question:
        steps = None
        if self.graph.model.time == "number":
            steps, self.text = bounds.take_steps(self.text)
        hops, self.text = bounds.take_count(bounds.HOPS, self.text)
        top, self.text = bounds.take_count(bounds.TOP, self.text)
        amount, self.text = bounds.take_amount(self.text, self._is_account)
        where, self.text = take_values(self.text, self.reading.table, self.money)
        self._fill_accounts()
        self._fill_counts(hops, top)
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
        self._fill_onward()
        self._account_for_the_rest()
        if self.reading.questions:
            return self.reading.questions[0]
        self.values["edge_types"] = self.money.types
        self.values["properties"] = [self.money.currency] if self.money.currency else []
        table, notes = self.graph.model.table, tuple(self.reading.notes)
        return Goal(self.asked.pattern, table, self.values, self.labels, notes=notes)

    def _is_account(self, digits: str) -> bool:
        """For a bare number where a sum could stand. People say short or round sums."""
        like_a_sum = len(digits) < 5 or digits.endswith("00")
        if like_a_sum and not cues.LINKED.search(self.text):
            return False
        return bool(self.accounts.given([digits])[0].ids)

    def _pick(self, key: str, said: Any) -> Any:
        return self.params[key] if key in self.params else said or self.earlier.get(key)

    def _set(self, key: str, value: Any, label: str) -> None:
        self.values[key], self.labels[LABELS.get(key, key)] = value, label

    def _fill_accounts(self) -> None:
        accounts, text = self.accounts, self.text
        named = accounts.mentions(text)
        said = roles_of(named, text, self.question)
        for mention in named:
            self.text = blanked(self.text, mention.start, mention.end)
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
        self._fill_direction()

    def _fill_direction(self) -> None:
        text = self.question
        said = "both" if cues.LINKED.search(text) else cues.direction_in(text)
        if "to" in self.values and not self.earlier.get("to"):
            said = said or "forward"
        about_shapes = cues.LAUNDERING.search(text) or cues.motifs_in(text)
        traces = said or cues.TRACING.search(text)
        screens = about_shapes or cues.ALL.search(text) or cues.SUSPICION.search(text)
        if "accounts" not in self.values and traces and not (screens or self.params.get("screen")):
            self._ask_whose()
        if "accounts" not in self.values:
            for key in ("to", "counterparties"):
                self.values.pop(key, None)
                self.labels.pop(LABELS.get(key, key), None)
            self._set("screen", True, "")
            return
        if set(self.values["accounts"]) <= set(self.values.get("exclude", ())):
            self.reading.ask("funds:left_out", say("funds.ask.left_out"), (), "unanswerable")
        if bool(outgoing := cues.OUTGOING.search(text)) != bool(cues.INCOMING.search(text)):
            said = said or ("forward" if outgoing else "backward")
        afresh = about_shapes or cues.TRACING.search(text)
        direction = self._pick("direction", said or (afresh and "both")) or "both"
        if not isinstance(direction, str) or direction not in DIRECTIONS:
            raise InputError(f"direction must be forward, backward or both, not {direction!r}.")
        self.values["direction"], self.labels[DIRECTIONS[direction]] = direction, ""

    def _ask_whose(self) -> None:
        reply = self.asked.replies.get("funds:whose", "")
        named = self.accounts.mentions(reply) if reply else []
        found = [one for mention in named for one in mention.ids]
        if found:
            self._set("accounts", found, ", ".join(found))
        else:
            self.reading.choose("funds:whose", say("funds.ask.account"), [SCREEN], "unanswerable")

    def _fill_counts(self, hops: int | None, top: int | None) -> None:
        """A limit holds for a follow-up, unless that asks afresh where money went."""
        text, traces = self.question, "accounts" in self.values
        if not traces and (hops or self.params.get("hops")):
            self.reading.choose("funds:hops", say("funds.ask.hops"), [leftovers.GO_ON])
        if traces and cues.DIRECT.search(text) and "indirect" not in text.lower():
            hops = hops or 1
        elif cues.direction_in(text) and cues.MONEY.search(text):
            self.earlier = {key: value for key, value in self.earlier.items() if key != "hops"}
        for key, said in (("hops", hops), ("top", top)):
            if (value := self._pick(key, said)) is not None and (traces or key == "top"):
                self._set(key, bounds.given_count(value, key), str(value))

    def _fill_onward(self) -> None:
        """In "Where did the 500 that A17 received go?", the 500 is no transfer that A17 sent."""
        text, way = self.question, self.values.get("direction")
        if way not in ("forward", "backward"):
            return
        if cues.direction_in(text):
            self.earlier = {key: value for key, value in self.earlier.items() if key != "onward"}
        said = (cues.RECEIVED if way == "forward" else cues.PAID).search(text)
        picks = self.values.keys() & {"period", "steps", "amount", "counterparties"}
        if self._pick("onward", said and picks):
            self.values["onward"], self.labels[f"onward_{way}"] = True, ""

    def _account_for_the_rest(self) -> None:
        # Whoever gives a parameter may have put the words into it.
        if self.params.get("where"):
            return
        if self.asked.typed:
            leftovers.account_for_chinese(self.reading, self.text, not self.params)
            return
        text = cues.without_cues(self.text)
        if "accounts" in self.values:
            text = re.sub(
                r"(?i)\b(?:out(?:going|flows?|bound)|in(?:coming|flows?|bound))", "", text
            )
        self.reading.words = bounds.date_words(text)
        with self.reading.muted():
            bounds.names_a_period(self.reading)
        leftovers.account_for(self.reading, not self.params)

    def _fill_motifs(self) -> None:
        # Asked whether an account is in a cycle, other patterns still come as runners-up.
        value = self._pick("motifs", cues.motifs_asked(self.text))
        motifs = [name.replace("-", "_") for name in _ids(value, "motifs")]
        if odd := [name for name in motifs if name not in MOTIFS]:
            raise InputError(f"There is no motif {odd[0]!r}. Motifs: {', '.join(MOTIFS)}.")
        if motifs:
            self._set("motifs", motifs, ", ".join(name.replace("_", "-") for name in motifs))

    def _fill_period(self) -> None:
        reading, text = self.reading, self.text
        if self.asked.typed:
            # Dates are read from the English, where an id must not pass for a year.
            ids = [one for key in ROLES for one in self.values.get(key, ())]
            text = " ".join(
                word for word in self.asked.question.split() if word.strip("?") not in ids
            )
        reading.words = bounds.date_words(text)
        now = self._pick("now", None) and given.moment(self._pick("now", None), "now")
        if now:
            self._set("now", now.isoformat(), now.date().isoformat())
        with reading.muted():
            named = bounds.names_a_period(reading) and "period" not in self.params
        value = None if named else self._pick("period", None)
        if not named and "period" not in self.params:
            # Dates that are to be left out name no period, and are asked about.
            reading.words = bounds.date_words(text)
            bounds.names_a_period(reading)
        if not named and value is None:
            return
        if self.graph.model.time == "number":
            reading.ask("funds:dates", say("funds.ask.dates"), (), "unanswerable")
            return
        reading.words = bounds.date_words(text)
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
