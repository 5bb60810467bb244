"""The period of an incident, and the normal period before it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import MINYEAR, datetime, timedelta
from typing import Any

from agentgraph_lab.analysis.services.changes import Grid
from agentgraph_lab.analysis.services.onset import Incident, incidents
from agentgraph_lab.chain import say
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.reading import params as given
from agentgraph_lab.knowledge.reading.context import Reading, again
from agentgraph_lab.knowledge.reading.moments import Clock
from agentgraph_lab.knowledge.reading.periods import When
from agentgraph_lab.knowledge.reading.spans import Span

# Each is the longer of a time and a number of samples.
INCIDENT = (timedelta(minutes=10), 3)
NORMAL = (timedelta(hours=1), 240)
SEARCHED = (timedelta(hours=24), 1000)


@dataclass(frozen=True)
class Timing:
    """`symptoms` gives the series in which to look for an onset. `step` is in seconds."""

    reading: Reading
    clock: Clock
    step: float
    symptoms: Callable[[Span], Grid]

    def length(self, least: tuple[timedelta, int]) -> timedelta:
        return max(least[0], timedelta(seconds=self.step * least[1]))

    def from_param(self, value: Any, key: str) -> Span:
        """A pair is taken as it is, and anything else as if the question said it."""
        if span := given.as_pair(value, key):
            return span
        when = given.period(self.reading, value, key, self.clock)
        try:
            span = when.resolve(self.clock)
        except (ValueError, OverflowError) as error:
            raise InputError(f"{key} cannot be {value!r}: {error}.") from None
        return self.incident_in(span) if key == "period" else span

    def resolved(self, when: When, period: Span | None = None) -> Span | None:
        """With `period`, it is the baseline for that."""
        clock = Clock(self.clock.now, self.clock.latest, self.clock.data, "minute", period)
        try:
            return when.resolve(clock)
        except (ValueError, OverflowError):
            return None

    def within_data(self, span: Span | None, text: str) -> Span | None:
        """Asks for another time when the data has none of this one, or nothing before it."""
        data = self.clock.data
        if span and span.start < data.end and span.end > data.start:
            return span
        reply = self.reading.replies.get("services:time")
        when = given.period_from_text(self.reading, reply, self.clock) if reply else None
        if when and (other := self.resolved(when)) and other.overlaps(data):
            return other
        question = say("services.no_such_time", phrase=text, period=data.label)
        self.reading.ask("services:time", again(question, None), (), "unanswerable")
        return None

    def incident_in(self, span: Span) -> Span:
        """A moment is where it starts. A longer time, such as "yesterday", is searched for it."""
        # "Since the year 1" would leave no room for the normal time before it.
        span = Span(datetime(1970, 1, 1), span.end) if span.start.year == MINYEAR else span
        if span.end - span.start <= timedelta(minutes=1):
            return self._checked(self._starting(span.start))
        if span.end - span.start <= self.length(INCIDENT):
            return self._checked(span)
        found = next(self._incidents(span.start - self.length(NORMAL), span.end, span.start), None)
        if found is None or found.began < span.start - timedelta(seconds=self.step):
            return self._checked(span)
        if found.began > span.start:
            self._note("note.onset_within", period=span.label)
        return self._period_of(found)

    def latest_incident(self) -> Span:
        end = min(self.clock.data.end, self.clock.now + timedelta(seconds=self.step))
        found = next(self._incidents(end - self.length(SEARCHED), end), None)
        self._note("note.onset" if found else "note.no_onset")
        return self._period_of(found) if found else self._starting(end - self.length(INCIDENT))

    def _checked(self, period: Span) -> Span:
        """People give the time at which they noticed, or one in another zone."""
        reach = self.length(SEARCHED) / 2
        found = list(
            self._incidents(period.start - reach, min(period.end + reach, self.clock.data.end))
        )
        for incident in found:
            is_earlier = incident.began <= period.start - timedelta(seconds=self.step)
            if is_earlier and incident.only_goes_on(period.start, period.end):
                self._note("note.under_way", period=period.label)
                return self._period_of(incident)
        # What comes in the last third of a period is too short to count in it.
        seen_until = period.end - (period.end - period.start) / 3
        if found and not any(incident.overlaps(period.start, seen_until) for incident in found):
            nearest = min(found, key=lambda incident: abs(incident.began - period.start))
            self._note("other_time", period=_label(nearest.began))
        return period

    def _incidents(
        self, start: datetime, end: datetime, since: datetime | None = None
    ) -> Iterator[Incident]:
        # Prometheus counts its steps from the start, which would put seconds in every time.
        return incidents(self.symptoms(Span(start.replace(second=0, microsecond=0), end)), since)

    def _period_of(self, incident: Incident) -> Span:
        period = self._starting(incident.began)
        if incident.ended is None:
            return period
        self._note("recovered", period=_label(incident.ended))
        return Span(period.start, min(period.end, incident.ended))

    def _note(self, key: str, **args: str) -> None:
        self.reading.notes.append(say(f"services.{key}", **args))

    def normal_before(self, period: Span) -> Span:
        start = max(period.start - self.length(NORMAL), self.clock.data.start)
        return Span(min(start, period.start - timedelta(seconds=self.step)), period.start)

    def _starting(self, moment: datetime) -> Span:
        moment = moment.replace(microsecond=0)
        return Span(moment, moment + self.length(INCIDENT))


def _label(moment: datetime) -> str:
    minute = moment.replace(second=0, microsecond=0)
    return Span(minute, minute + timedelta(minutes=1)).label
