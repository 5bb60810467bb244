"""Reads the service, the symptom and the time."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

import pandas as pd

from agentgraph_lab.analysis.services.calls import Calls
from agentgraph_lab.analysis.services.changes import Grid, changes, on_grid
from agentgraph_lab.analysis.services.kinds import SYMPTOMS, meaning
from agentgraph_lab.analysis.services.onset import incidents
from agentgraph_lab.chain import Goal, Question, say
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.lists import as_list
from agentgraph_lab.knowledge.queries.query_edits import all_of
from agentgraph_lab.knowledge.questions.common import as_summary
from agentgraph_lab.knowledge.questions.services.claiming import asks_for_figures, claim
from agentgraph_lab.knowledge.questions.services.subject import Subject
from agentgraph_lab.knowledge.questions.services.timing import Timing
from agentgraph_lab.knowledge.reading import params as given
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.moments import Clock
from agentgraph_lab.knowledge.reading.periods import read_periods
from agentgraph_lab.knowledge.reading.spans import Span
from agentgraph_lab.knowledge.telemetry import Selection, Telemetry, find_telemetry
from agentgraph_lab.knowledge.telemetry.companions import calls_query, calls_table, changes_table
from agentgraph_lab.sources.render import to_sql

KEYS = (
    *("service", "metric", "symptom", "period", "baseline", "step", "where", "exclude", "now"),
    *("calls", "graph", "deploys"),
)
# A look-up is kept under the rows that a query may give.
MOST_SAMPLES = 800_000


def read(asked: Asked) -> Goal | Question:
    given.check(asked.params, KEYS)
    asked = replace(asked, schema=asked.whole_schema or asked.schema)
    if telemetry := find_telemetry(asked.schema):
        telemetry.load(asked.query)
    if telemetry is None or not telemetry.metrics:
        return Question("services:data", say("services.no_metrics"), outcome="unanswerable")
    if asks_for_figures(asked, telemetry):
        return Question("services:figures", say("services.no_figures"), outcome="unanswerable")
    reading = Alert(asked, telemetry).goal()
    is_doubtful = isinstance(reading, Question) or any(
        note.key == "services.unused" for note in reading.notes
    )
    if asked.previous and is_doubtful and not claim(asked):
        # A follow-up such as "average value by service" is about the rows.
        plain = as_summary(asked)
        return plain if isinstance(plain, Goal) else reading
    return reading


class Alert:
    """Each part comes from `params`, else from the question, else from the previous goal."""

    def __init__(self, asked: Asked, telemetry: Telemetry) -> None:
        self.asked, self.telemetry, self.params = asked, telemetry, asked.params
        previous = asked.previous
        self.before = previous.params if previous and "service" in previous.params else {}
        self.subject = Subject(asked, telemetry, self.before)
        self.reading = self.subject.reading
        self.filters = self._filters()
        self.excluded = self._excluded()

    def goal(self) -> Goal | Question:
        reading, subject = self.reading, self.subject
        last = self.telemetry.last
        now = given.moment(self.params["now"], "now") if self.params.get("now") else last
        step = self._step(0)
        data = Span(self.telemetry.first, last + timedelta(seconds=step))
        clock = Clock(now, min(now, last), data, "minute")
        said = read_periods(reading, clock)
        subject.settle()
        if reading.questions:
            return reading.questions[0]
        timing = Timing(reading, clock, step, self._symptoms)
        if self.params.get("period") is not None:
            period = timing.from_param(self.params["period"], "period")
            found = timing.within_data(period, period.label)
        elif said.period:
            found = timing.within_data(timing.resolved(said.period), said.period.text)
            found = found and timing.incident_in(found)
        else:
            found = given.as_pair(self.before.get("period"), "period") or timing.latest_incident()
        if found is None:
            return reading.questions[0]
        baseline = timing.resolved(said.baseline, found) if said.baseline else None
        if self.params.get("baseline") is not None:
            baseline = timing.from_param(self.params["baseline"], "baseline")
        elif found == given.as_pair(self.before.get("period"), "period"):
            baseline = baseline or given.as_pair(self.before.get("baseline"), "baseline")
        return self._goal(found, baseline or timing.normal_before(found))

    def _goal(self, period: Span, baseline: Span) -> Goal:
        asked, subject = self.asked, self.subject
        whole = max(period.end, baseline.end) - min(period.start, baseline.start)
        step = self._step(whole.total_seconds())
        calls, log = calls_table(asked.schema), changes_table(asked.schema)
        service = subject.service or self._most_affected(period, baseline, step)
        if service in self.excluded:
            raise InputError(f"{service} is the service asked about, so it cannot be left out.")
        params = {
            "service": service,
            "symptom": subject.symptom,
            "period": period.iso(),
            "baseline": baseline.iso(),
            "step": step,
            "where": all_of(self.filters) if self.filters else None,
            "exclude": self.excluded,
            "calls": calls and calls.name,
            "graph": not calls and len(asked.schema) > 1 and asked.graph is not None,
            "deploys": log and log.name,
        }
        labels = {
            "metric": subject.symptom,
            "service": service,
            "period": period.label,
            "baseline": baseline.label,
            "where": params["where"],
            "exclude": ", ".join(self.excluded),
        }
        return Goal(
            asked.pattern,
            self.telemetry.table.name,
            {key: value for key, value in params.items() if value},
            {key: str(value) for key, value in labels.items() if value},
            notes=tuple(self.reading.notes),
        )

    def _step(self, seconds: float) -> float:
        if (step := self.params.get("step")) is None:
            return self.telemetry.step(self.asked.query, seconds)
        if isinstance(step, bool) or not isinstance(step, int | float) or not 1 <= step <= 86_400:
            raise InputError(f"step must be the seconds between samples, such as 60, not {step!r}.")
        return step

    def _filters(self) -> list[str]:
        table = self.telemetry.table
        if (where := self.params.get("where")) is not None:
            return [to_sql(given.condition(where, table))]
        kept = self.before.get("where") if "where" not in self.params else None
        return self.subject.conditions or ([kept] if kept else [])

    def _excluded(self) -> list[str]:
        kept = [
            name for name in self.before.get("exclude", ()) if name not in self.subject.asked_of
        ]
        said = list(dict.fromkeys([*kept, *self.subject.excluded]))
        return list(map(self.subject.named, as_list(self.params.get("exclude", said) or None)))

    def _samples(
        self, span: Span, step: float, services: Sequence[str] | None, symptom: str | None
    ) -> pd.DataFrame:
        """Of the symptom alone, and only the latest if there are too many."""
        names = self.telemetry.metrics
        own = sorted((n for n in names if meaning(n).side == "own"), key=lambda n: meaning(n).tail)
        kinds = [symptom] if symptom else SYMPTOMS
        metrics = [n for kind in kinds for n in [m for m in own if meaning(m).kind == kind][:2]]
        metrics = [symptom] if symptom in names else metrics or list(names[:4])
        series = len(metrics) * len(services or self.subject.services)
        start = max(span.start, span.end - timedelta(seconds=step * MOST_SAMPLES // series))
        rules = [rule.where for rule in self.telemetry.table.rules if rule.where]
        filters = [*self.filters, *rules]
        selection = Selection(start, span.end, step, services, self.excluded, metrics, filters)
        return self.telemetry.samples(self.asked.query(self.telemetry.query(selection)))

    def _symptoms(self, span: Span) -> Grid:
        service, step = self.subject.service, self._step((span.end - span.start).total_seconds())
        services, symptom = [service] if service else None, self.subject.symptom
        grid = on_grid(self._samples(span, step, services, symptom), span.end, step)
        if symptom and meaning(symptom).kind in SYMPTOMS and not any(incidents(grid)):
            # The other symptom will be traced instead, if it is there.
            return on_grid(self._samples(span, step, services, None), span.end, step)
        return grid

    def _most_affected(self, period: Span, baseline: Span, step: float) -> str:
        """Of the services that show a symptom, the one nearest to the users."""
        whole = Span(min(period.start, baseline.start), max(period.end, baseline.end))
        spans = [(span.start, span.end) for span in (period, baseline)]
        samples = self._samples(whole, step, None, self.subject.symptom)
        moved = changes(samples, spans[0], spans[1], step)
        moved = moved.sort_values("score", ascending=False, kind="stable")
        ill = list(moved["service"][moved["verdict"] == "unusual"])
        table = calls_table(self.asked.schema)
        pairs = self.asked.query(calls_query(table)).dropna().to_numpy() if table else ()
        everyone = [name for name in self.subject.services if name not in self.excluded]
        calls = Calls((str(a), str(b)) for a, b in pairs).spelt_as(self.telemetry.profiled_services)
        entry = calls.entry(set(ill or everyone))
        service = entry or next(iter([*ill, *moved["service"], *everyone]), "")
        key = "services.note.service" if ill else "services.note.service.calm"
        self.reading.notes.append(say(key, service=service))
        return str(service)
