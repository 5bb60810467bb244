"""Which service a question is about, and which of its metrics."""

import re
from collections.abc import Mapping
from typing import Any

from agentgraph_lab.analysis.services.kinds import meaning
from agentgraph_lab.chain import say
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.questions.services import cues
from agentgraph_lab.knowledge.questions.services.naming import Mention, Mentions
from agentgraph_lab.knowledge.reading import trees
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.reading.chinese.asking import in_english
from agentgraph_lab.knowledge.reading.context import MOST_CHOICES, Reading
from agentgraph_lab.knowledge.reading.words import split
from agentgraph_lab.knowledge.telemetry import Telemetry
from agentgraph_lab.knowledge.telemetry.companions import texts
from agentgraph_lab.sources.render import to_sql

ANY = "whichever service is most affected"
_LEFT_OUT = re.compile(
    r"(?i)(?:excluding|except(?: for)?|without|apart from|other than|besides|leav\w+ out"
    r"|\b(?:exclude|ignor(?:e|ing)|skip(?:ping)?|forget|rul(?:e|ing) out"
    r"|\bit(?:['’]s not| is not| isn['’]t))"
    r"|排除|除了|忽略)"
    r"(?:\s|,|、|the|and|or|和)*$"
)
_OFFSET = re.compile(r"(?<=\d:\d\d)\s?(?:UTC|GMT)?\+(?!00:?00)\d\d?(?::?\d\d)?|(?:UTC|GMT)-\d\d?")
_UTC = re.compile(r"(?i)\b(?:UTC|GMT)\b|(?<=:\d\d)(?:Z\b|\+00:?00)")
# Where a sentence has the name of a service.
_BEFORE_A_NAME = (
    r"(?:^|why (?:is|are|was|were|did|does|do|has|have)|with|to|about|and|on|in|at|of|for|from"
    r"|making|made|slowing|what broke|diagnose|debug|investigate|troubleshoot)\W*(?:the |our |my )?"
)
_AFTER_A_NAME = r"(?:['’]s)? (?:service|is|was|has|keeps|got|alert\w*|incident|outage|down|broke)"
_CHINESE_TIME = re.compile(
    r"(?:[\d:：年月日号点分秒时半 T-]|今天|昨天|前天|[上下中]午|晚上|凌晨|早上"
    r"|最近|过去|小时|分钟|到|至)+"
)


class Subject:
    """Names are found first. `settle` follows once the times have been taken from the words."""

    def __init__(self, asked: Asked, telemetry: Telemetry, before: Mapping[str, Any]) -> None:
        self._asked, self._telemetry, self._before = asked, telemetry, before
        self._text = asked.typed or asked.question
        self.services = telemetry.services(asked.query)
        self.service: str | None = None
        self.symptom: str | None = None
        found = Mentions(self._text)
        # A metric called `latency` is left to be read as the word that it is.
        metrics = [name for name in telemetry.metrics if not cues.is_ordinary(name)]
        exact = found.exact([*self.services, *metrics])
        self._metrics = [m for m in exact if m.names[0] in metrics]
        self.conditions = self._conditions(found)
        named = [m for m in exact if m not in self._metrics] + found.loose(self.services)
        self._rest = found.rest
        left_out = [m for m in named if _LEFT_OUT.search(found.rest[: m.start])]
        self.excluded = [name for mention in left_out for name in mention.names]
        self._named = sorted((m for m in named if m not in left_out), key=lambda m: m.start)
        self.asked_of = {name for mention in self._named for name in mention.names}
        words = _OFFSET.sub(" ", found.rest)
        if asked.typed:
            times = [hit for hit in _CHINESE_TIME.findall(words) if len(hit.strip()) > 1]
            latin = re.findall(r"[A-Za-z][\w-]{2,}", words, re.ASCII)
            words = " ".join([in_english(" ".join(times), asked), *latin])
        self.reading = Reading(split(words), telemetry.table, asked.replies, asked.query)
        # Prometheus is in UTC, whereas a table's times have lost their zone.
        zones = _OFFSET.findall(found.rest) or _UTC.findall(found.rest) * telemetry.has_rows
        self.reading.notes += [say("services.zone", word=zone.strip()) for zone in zones[:1]]

    def settle(self) -> None:
        free = [term for term in self.reading.words.free() if term.kind in ("word", "quoted")]
        unknown = [term.text for term in free if not cues.is_ordinary(term.text)]
        unknown = [word for word in unknown if not _LEFT_OUT.search(word)]
        self.service = self._service(unknown)
        self.symptom = self._symptom()
        self.reading.notes += [say("services.unused", word=word) for word in dict.fromkeys(unknown)]

    def named(self, name: object) -> str:
        """The service that a parameter stands for."""
        found = Mentions(str(name))
        mentions = found.exact(self.services) or found.loose(self.services)
        if len(mentions) == 1 and len(mentions[0].names) == 1 and not found.rest.strip():
            return mentions[0].names[0]
        near = trees.nearest(str(name), self.services) or self.services[:MOST_CHOICES]
        raise InputError(f"There is no service {name!r}. Did you mean {', '.join(near)}?")

    def _conditions(self, found: Mentions) -> list[str]:
        """Values of the table's other columns, such as a region."""
        conditions = []
        for column in texts(self._telemetry.table):
            if column.name not in self._telemetry.columns:
                values = [v for v in column.values if not cues.is_ordinary(v)]
                if named := [mention.names[0] for mention in found.exact(values)]:
                    conditions.append(to_sql(trees.one_of(trees.column(column.name), named)))
        return conditions

    def _service(self, unknown: list[str]) -> str | None:
        if (name := self._asked.params.get("service")) is not None:
            return self.named(name)
        if self._named:
            return self._chosen(self._nearest_the_symptom())
        word = next(filter(self._may_be_a_service, unknown), None)
        if word is None:
            return self._before.get("service")
        unknown.remove(word)
        near = trees.nearest(word, self.services, cutoff=70)
        choices = [*list(dict.fromkeys(near or self.services))[: MOST_CHOICES - 1], ANY]
        key = f"service:{word}"
        if (reply := self._asked.replies.get(key)) in self.services:
            return reply
        text = say("services.no_such_service", word=word)
        place = self.reading.choose(key, text, choices, "unanswerable")
        return None if place is None or choices[place] == ANY else choices[place]

    def _may_be_a_service(self, word: str) -> bool:
        """By its spelling, or by its place in the sentence."""
        if self._asked.typed or not word.isalpha() or trees.nearest(word, self.services, cutoff=80):
            return True
        after = re.split(rf"\b{word}\b", self._text, maxsplit=1)[-1].split()[:1]
        placed = f"{_BEFORE_A_NAME}{word}|{word}{_AFTER_A_NAME}"
        return bool(cues.search(placed, self._text) or cues.kind_in("".join(after)))

    def _nearest_the_symptom(self) -> Mention:
        """In "Did payments cause the checkout errors?" the alert is about checkout."""
        place = self._metrics[0].start if self._metrics else cues.place_of_symptom(self._rest)
        if place is None:
            return self._named[0]
        return min(
            self._named, key=lambda m: min(abs(m.start - place), abs(m.start + len(m.text) - place))
        )

    def _chosen(self, mention: Mention) -> str:
        if len(mention.names) == 1:
            return mention.names[0]
        text = say("services.which_service", word=mention.text)
        choices = mention.names[:MOST_CHOICES]
        return choices[self.reading.choose(f"service:{mention.text}", text, choices) or 0]

    def _symptom(self) -> str | None:
        """A metric's name, or a kind of metric when several fit."""
        params, names = self._asked.params, self._telemetry.metrics
        given = params.get("metric") or params.get("symptom")
        if given is None and self._metrics:
            return self._metrics[0].names[0]
        if spelt := [name for name in names if name.lower() == str(given).lower()]:
            return spelt[0]
        text = self._rest if given is None else str(given).replace("_", " ")
        kind = cues.kind_in(text)
        if kind and (meant := cues.metrics_meant(text, kind, names)):
            return meant[0] if len(meant) == 1 else kind
        choices = sorted(names, key=lambda name: meaning(name).kind == "other")[:MOST_CHOICES]
        if given is not None:
            raise InputError(f"There is no metric {given!r}. The data has: {', '.join(choices)}.")
        if kind:
            question = say("services.no_such_metric", kind=say(f"services.kind.{kind}"))
            place = self.reading.choose(f"symptom:{kind}", question, choices, "unanswerable")
            return choices[place or 0]
        is_new = self._named and cues.asks_why(self._text)
        return None if is_new else self._before.get("symptom")
