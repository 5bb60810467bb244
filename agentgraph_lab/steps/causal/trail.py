"""The trace so far, worked out afresh from the checks that have run.

Each hop tests one edge: did the cause move the right way, in time, and where its effect did?
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import geometric_mean
from typing import Literal

import pandas as pd

from agentgraph_lab.analysis.focus import Part, at_fault, concentration, parts_in, share_in
from agentgraph_lab.analysis.shifts import Key, Panel, Search, Shift, survey
from agentgraph_lab.chain import Step
from agentgraph_lab.knowledge.causes import causes_of, counterpart
from agentgraph_lab.knowledge.domain import CausalEdge
from agentgraph_lab.knowledge.gauge import Gauge, Within
from agentgraph_lab.knowledge.schema import Table
from agentgraph_lab.steps.causal.checks import gauge_of, panel_of, symptom_of
from agentgraph_lab.steps.change.statistics import overall_levels
from agentgraph_lab.steps.context import Context

Verdict = Literal[
    "abnormal", "normal", "later", "elsewhere", "no_history", "no_rows", "skipped", "unchecked",
    "unmeasurable",
]  # fmt: skip
# Some values of a column of a table, to which the trace has narrowed.
Narrowing = tuple[Table, str, list[str | None]]

MOST_HOPS = 300
# A cause confined to one segment must cover this share of its effect.
LEAST_COVER = 0.45


@dataclass(frozen=True)
class Move:
    """An abnormal move. `key` is the series that shows it best, and `focus` where it sits."""

    panel: Panel
    shifts: dict[Key, Shift]
    flagged: set[Key]

    @cached_property
    def parts(self) -> dict[Key, Part]:
        clearest = max((s for k, s in self.shifts.items() if k in self.flagged), key=_evidence)
        return parts_in(self.panel, self.shifts, clearest.onset, clearest.last)

    @cached_property
    def key(self) -> Key:
        return at_fault(self.parts, self.flagged)

    @cached_property
    def focus(self) -> dict[str, list[str | None]]:
        return concentration(self.parts, self.shifts, self.flagged)

    @property
    def shift(self) -> Shift:
        return self.shifts[self.key]

    @property
    def began(self) -> pd.Timestamp:
        return self.panel.starts[self.shift.onset]


def _evidence(shift: Shift) -> float:
    return shift.evidence


@dataclass(eq=False)
class Hop:
    """A metric, checked `within` the segments of its `effect`. The symptom has no effect."""

    metric: str
    direction: int
    gauge: Gauge | None
    effect: Hop | None = None
    edge: CausalEdge | None = None
    within: Within = field(default_factory=dict)
    step: Step | None = None
    verdict: Verdict = "unchecked"
    panel: Panel | None = None
    shifts: dict[Key, Shift] = field(default_factory=dict)
    move: Move | None = None
    cover: float = 1
    causes: list[Hop] = field(default_factory=list)
    # Whether a metric further down its own path is among its causes, and moved so as to feed it.
    fed_back: bool = False

    @property
    def path(self) -> list[Hop]:
        """From here down to the symptom."""
        return [self, *(self.effect.path if self.effect else ())]

    @property
    def narrowings(self) -> Iterator[Narrowing]:
        """Nearest first."""
        for hop in self.path:
            if hop.gauge and hop.move:
                yield from ((hop.gauge.table, *item) for item in hop.move.focus.items())

    @property
    def strength(self) -> float:
        """From 0 to 1: how clear the move is, how much of the effect it covers, how promptly."""
        assert self.move and self.edge and self.effect and self.effect.move
        shift, panel = self.move.shift, self.move.panel
        evidence = max(shift.evidence, 4 if shift.crossed else 1)
        early = (self.effect.move.began - panel.ends[shift.latest]).days - self.edge.lag_days
        return evidence / (evidence + 4) * self.cover / (1 + max(early, 0) / 30)

    @property
    def score(self) -> float:
        """Of the path from here."""
        return geometric_mean(hop.strength for hop in self.path[:-1]) / (1 + self.fed_back)


class Trail:
    def __init__(self, context: Context) -> None:
        self.context = context
        steps = (*context.ancestors.values(), context.step)
        self.checks = [step for step in steps if step.lead.uses == "causal_check"]
        self.symptom = self._symptom()
        self.hops = [self.symptom]
        for effect in self.hops:
            if effect.verdict == "abnormal":
                self._follow(effect)

    @property
    def roots(self) -> list[Hop]:
        """The abnormal hops with no abnormal cause, best first."""
        ends = [
            hop
            for hop in self.hops[1:]
            if hop.verdict == "abnormal" and all(c.verdict != "abnormal" for c in hop.causes)
        ]
        return sorted(ends, key=lambda hop: -hop.score)

    def check_of(self, metric: str, within: Within) -> Step | None:
        """By what was proposed, so that an edited step still stands for its hop."""
        for step in self.checks:
            proposed = step.lead.params
            if metric in proposed.get("metrics", ()) and proposed.get("within", {}) == within:
                return step
        return None

    def everywhere(self, root: Hop) -> Hop:
        """The root in all of its table, where the entity at fault can be told from bystanders."""
        wide = Hop(root.metric, root.direction, root.gauge, root.effect, root.edge)
        wide.step = self.check_of(root.metric, {}) if root.within else None
        self._judge(wide)
        if root.move and wide.move and (suspects := root.move.flagged & wide.move.flagged):
            move = replace(wide.move, flagged=suspects)
            return replace(wide, move=move, verdict="abnormal", fed_back=root.fed_back)
        return root

    def place(self, hop: Hop) -> Within:
        """The segments of its own table in which a hop's move sits."""
        return self._within(hop.narrowings, hop.gauge.table) if hop.gauge else {}

    def _symptom(self) -> Hop:
        context = self.context
        metric = symptom_of(context)
        before, after = overall_levels(context) if context.earlier("overall") else (0, 0)
        premise = {"up": [1], "down": [-1], None: []}[context.goal.premise]
        seen = [1] if after > before else [-1] if after < before else [1, -1]
        step = next((s for s in self.checks if "metrics" not in s.lead.params), None)
        ways = dict.fromkeys(seen + premise)
        tried = [Hop(metric, way, gauge_of(context, metric), step=step) for way in ways]
        for hop in tried:
            self._judge(hop)
            if hop.verdict == "abnormal":
                return hop
        return tried[0]

    def _follow(self, effect: Hop) -> None:
        visited = {hop.metric: hop.direction for hop in effect.path}
        for edge in causes_of(self.context.domain, effect.metric):
            direction = effect.direction * (1 if edge.sign == "+" else -1)
            if edge.cause in visited:
                effect.fed_back |= visited[edge.cause] == direction
            elif len(self.hops) < MOST_HOPS:
                hop = Hop(edge.cause, direction, gauge_of(self.context, edge.cause), effect, edge)
                hop.within = self._within(effect.narrowings, hop.gauge.table) if hop.gauge else {}
                hop.step = self.check_of(hop.metric, hop.within)
                self._judge(hop)
                if hop.verdict == "abnormal" and self._edited_away(hop):
                    hop.verdict, hop.move = "normal", None
                effect.causes.append(hop)
                self.hops.append(hop)

    def _edited_away(self, hop: Hop) -> bool:
        """Whether the look at all of its table was edited, and no longer shows the move."""
        step = self.check_of(hop.metric, {}) if hop.within else None
        return bool(step and step.edited and step.usable) and self.everywhere(hop) is hop

    def _within(self, narrowings: Iterator[Narrowing], table: Table) -> Within:
        found: dict[str, list[str | None]] = {}
        for origin, name, values in narrowings:
            if shared := counterpart(name, origin, table, self.context.domain):
                found.setdefault(shared, sorted(values, key=str))

        def implied(name: str) -> bool:
            reach = table.columns[name].reach
            return reach is not None and set(reach.path[0].join.columns) <= set(found)

        return {name: found[name] for name in table.columns if name in found and not implied(name)}

    def _judge(self, hop: Hop) -> None:
        gauge, step, once = hop.gauge, hop.step, self.context.once
        if gauge is None or step is None:
            hop.verdict = "unchecked" if gauge else "unmeasurable"
            return
        if step.frame is None or step.cut or gauge.value_column not in step.frame:
            hop.verdict = "skipped"
            return
        frame, result = step.frame, (step.result_key, hop.metric)
        panel = hop.panel = once(("causal panel", result), lambda: panel_of(gauge, frame))
        search = self._search(hop, panel) if panel else None
        if panel is None or search is None:
            hop.verdict = "no_rows"
            return
        shifts = hop.shifts = once(("causal survey", result, search), lambda: survey(panel, search))
        flagged = {key for key, shift in shifts.items() if shift.abnormal}
        timely = flagged
        if hop.effect and (seen := hop.effect.move):
            deadline = seen.panel.ends[seen.shift.latest]
            timely = {key for key in flagged if panel.starts[shifts[key].earliest] < deadline}
            # A move that came too late as a whole is not saved by a noisy part of it.
            if flagged and (main := Move(panel, shifts, flagged).key) not in timely:
                timely = {k for k in timely if shifts[k].onset < shifts[main].earliest - 1}
        if not flagged:
            judged = any(shift.judged for shift in shifts.values())
            hop.verdict = "normal" if judged else "no_history" if shifts else "no_rows"
            return
        hop.move = Move(panel, shifts, timely or flagged)
        hop.cover = self._cover(hop)
        hop.verdict = "later" if not timely else "abnormal" if hop.cover else "elsewhere"

    def _search(self, hop: Hop, panel: Panel) -> Search | None:
        assert hop.gauge is not None
        defined = self.context.domain.metrics[hop.metric]
        limit = defined.high if hop.direction > 0 else defined.low
        last = len(panel.starts) - 1
        if hop.effect is None or hop.edge is None or (seen := hop.effect.move) is None:
            start = pd.Timestamp(hop.gauge.spans["current"][0])
            first = min(int(panel.starts.searchsorted(start)), last)
            search = Search(hop.direction, first, first, ((first, last),), limit, True)
            return search if start < panel.ends[last] else None
        lag, instant = pd.Timedelta(days=hop.edge.lag_days), pd.Timedelta(seconds=1)
        soonest = seen.panel.starts[seen.shift.earliest] - lag
        begins, ends = seen.began, seen.panel.ends[seen.shift.last] - instant
        cores = tuple((panel.place(begins - by), panel.place(ends - by)) for by in (lag * 0, lag))
        reaches = panel.place(soonest)
        # However long the lag, half of what came before is kept for learning what is usual.
        first = max(reaches - panel.calendar.episode // 3, (cores[0][0] + 1) // 2)
        search = Search(hop.direction, first, max(reaches, first), cores, limit)
        return search if soonest < panel.ends[last] else None

    def _cover(self, hop: Hop) -> float:
        """The share of the effect that lies where the cause sits; 0 if that is too little."""
        effect, move = hop.effect, hop.move
        if not (effect and effect.move and effect.gauge and move and hop.gauge):
            return 1
        name, domain = move.key[0], self.context.domain
        shared = counterpart(name, hop.gauge.table, effect.gauge.table, domain)
        if shared is None or name not in move.focus:
            return 1
        share = share_in(effect.move.parts, shared, move.focus[name])
        if share is None:
            return 1
        return share if share >= LEAST_COVER or name in hop.within else 0
