"""The trace so far, worked out afresh from the checks that have run.

Each hop tests one edge: did the cause move the right way, in time, and where its effect did?
"""

from dataclasses import replace

import pandas as pd

from agentgraph_lab.analysis.causal.focus import share_in
from agentgraph_lab.analysis.causal.shifts import Key, Panel, Search, survey
from agentgraph_lab.chain import Step
from agentgraph_lab.knowledge.causes import causes_of, counterpart
from agentgraph_lab.knowledge.measuring.gauge import Within
from agentgraph_lab.steps.causal.checks import gauge_of, names_in, panel_of, symptom_of
from agentgraph_lab.steps.causal.hops import Hop, Move
from agentgraph_lab.steps.change.statistics import overall_levels
from agentgraph_lab.steps.context import Context

MOST_HOPS = 300
# A cause confined to one segment must cover this share of its effect.
LEAST_COVER = 0.45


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
        wide.names = root.names
        wide.step = self.check_of(root.metric, {}) if root.within else None
        self._judge(wide)
        if root.move and wide.move and (suspects := root.move.flagged & wide.move.flagged):
            move = replace(wide.move, flagged=suspects)
            return replace(wide, move=move, verdict="abnormal", fed_back=root.fed_back)
        return root

    @property
    def overall_way(self) -> int:
        """1 if the metric rose from the baseline to the period, -1 if it fell, or else 0."""
        before, after = overall_levels(self.context) if self.context.earlier("overall") else (0, 0)
        return int(after > before) - int(after < before)

    def _symptom(self) -> Hop:
        context = self.context
        metric = symptom_of(context)
        seen = self.overall_way
        # Only a move the way that the question says can answer it.
        way = {"up": 1, "down": -1, None: seen}[context.goal.premise]
        step = next((s for s in self.checks if "metrics" not in s.lead.params), None)
        hop = Hop(metric, way or 1, gauge_of(context, metric), step=step)
        self._judge(hop)
        if hop.verdict != "normal" or (way and way == seen):
            return hop
        other = self._other_way(hop)
        return other if way or other is hop else replace(other, verdict="abnormal")

    def _other_way(self, hop: Hop) -> Hop:
        """A normal hop's move the other way, if it has one."""
        other = replace(hop, direction=-hop.direction)
        self._judge(other)
        return replace(other, verdict="opposite") if other.move else hop

    def _follow(self, effect: Hop) -> None:
        visited = {hop.metric: hop.direction for hop in effect.path}
        for edge in causes_of(self.context.domain, effect.metric):
            direction = effect.direction * (1 if edge.sign == "+" else -1)
            if edge.cause in visited:
                effect.fed_back |= visited[edge.cause] == direction
            elif len(self.hops) < MOST_HOPS:
                hop = Hop(edge.cause, direction, gauge_of(self.context, edge.cause), effect, edge)
                hop.within, hop.names = self.place(hop), self._names_from(effect, hop)
                hop.step = self.check_of(hop.metric, hop.within)
                self._judge(hop)
                if hop.verdict == "normal":
                    hop = self._other_way(hop)
                elif hop.verdict == "abnormal" and self._edited_away(hop):
                    hop.verdict, hop.move = "normal", None
                effect.causes.append(hop)
                self.hops.append(hop)

    def _edited_away(self, hop: Hop) -> bool:
        """Whether the look at all of its table was edited, and no longer shows the move."""
        step = self.check_of(hop.metric, {}) if hop.within else None
        return bool(step and step.edited and step.usable) and self.everywhere(hop) is hop

    def _names_from(self, effect: Hop, hop: Hop) -> dict[Key, str]:
        """The effect's table may name an id that the cause's does not."""
        if not (effect.gauge and hop.gauge):
            return {}
        tables, domain = (effect.gauge.table, hop.gauge.table), self.context.domain
        shared = {n: counterpart(n, *tables, domain) for n in {key[0] for key in effect.names}}
        return {(to, v): text for (n, v), text in effect.names.items() if (to := shared[n])}

    def place(self, hop: Hop) -> Within:
        """The segments of its own table in which a hop's move sits."""
        if hop.gauge is None:
            return {}
        table, found = hop.gauge.table, dict[str, list[str | None]]()
        for origin, name, values in hop.narrowings:
            if shared := counterpart(name, origin, table, self.context.domain):
                found.setdefault(shared, sorted(values, key=str))
        # Rows picked by an outcome hide the move in the metric that counts it, and in its causes.
        near = [h.gauge for h in hop.path if h.gauge and h.gauge.table.name == table.name]
        found = {n: v for n, v in found.items() if not any(g.is_defined_by(n) for g in near)}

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
        hop.names = hop.names | once(("causal names", step.result_key), lambda: names_in(frame))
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
