"""Set-up's proposals from a language model, on top of those from names and profile."""

import json
from collections.abc import Iterable
from contextlib import suppress
from threading import Event
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from agentgraph_lab.errors import ModelError
from agentgraph_lab.knowledge.briefing.schema_text import SchemaText
from agentgraph_lab.knowledge.briefing.secrecy import Secrecy
from agentgraph_lab.knowledge.domain import CausalEdge, ColumnMeaning, Example, TableMeaning
from agentgraph_lab.knowledge.queries.query_defects import QueryCheck
from agentgraph_lab.knowledge.schema import Schema, Table
from agentgraph_lab.knowledge.setup.proposer import Proposer
from agentgraph_lab.knowledge.setup.survey import Survey
from agentgraph_lab.llm import shapes
from agentgraph_lab.llm.budget import Budget
from agentgraph_lab.llm.client import Model, Request
from agentgraph_lab.llm.prompts import instructions, sections
from agentgraph_lab.llm.replies import Unreadable, json_schema, read_reply
from agentgraph_lab.llm.tokens import count_tokens, first_that_fit
from agentgraph_lab.settings import load_settings
from agentgraph_lab.store.runs import Store

S = TypeVar("S", bound=shapes.Shape)
# In the store. It holds all that set-up has sent, one request to a line.
LOG = "setup-prompts.jsonl"
# The calls that are kept for edges and examples, however many tables there are.
LATER_CALLS = 2


class ModelProposer(Proposer):
    def __init__(self, model: Model) -> None:
        self.name, self._model = model.label, model
        self._calls = self._tokens = 0
        self._problem: str | None = None
        self._is_down = False

    def remarks(self) -> list[str]:
        said = f"Model: {self.name} · calls: {self._calls} · tokens: {self._tokens:,}"
        lacking = f"Some proposals come from names and profile alone. {self._problem}"
        return [said, lacking] if self._problem else [said]

    def meaning(self, table: Table, survey: Survey) -> TableMeaning:
        usual = super().meaning(table, survey)
        if self._calls + LATER_CALLS >= self._model.settings.max_calls:
            self._problem = "There are more tables than LLM_MAX_CALLS allows for."
            return usual
        reply = self._ask("describe", shapes.Meanings, survey, {table.name: table})
        if reply is None:
            return usual
        columns = {
            said.name: ColumnMeaning(said.description, said.synonyms)
            for said in reply.columns
            if said.description
        }
        table_words = {"description": reply.description, "synonyms": reply.synonyms}
        given = {name: value for name, value in table_words.items() if value}
        return replace(usual, columns=usual.columns | columns, **given)

    def edges(self, survey: Survey) -> Iterable[CausalEdge]:
        enough = len(survey.domain.metrics) > 1
        reply = self._ask("edges", shapes.Edges, survey, {}) if enough else None
        proposed = [CausalEdge(**msgspec.structs.asdict(e)) for e in (reply.edges if reply else ())]
        return [*proposed, *super().edges(survey)]

    def examples(self, survey: Survey) -> Iterable[Example]:
        reply = self._ask("examples", shapes.Examples, survey, survey.schema)
        check = QueryCheck(survey.schema, {}, survey.source.dialect, survey.query)
        proposed = [
            Example(example.question, example.sql)
            for example in (reply.examples if reply else ())
            if not any(check.defects(example.sql))
        ]
        return [*super().examples(survey), *proposed]

    def _ask(self, task: str, shape: type[S], survey: Survey, tables: Schema) -> S | None:
        if self._is_down:
            return None
        secrecy, settings = Secrecy(survey.schema, self._model.settings), self._model.settings
        system = instructions(task, dialect=survey.source.dialect)
        about = SchemaText(
            "", tables, survey.domain, survey.query, survey.source.dialect, secrecy
        ).tables(settings.context // 3)
        metrics = [
            secrecy.written(f"- {name}: {metric.formula or f'{metric.sql} over {metric.table}'}")
            for name, metric in survey.domain.metrics.items()
        ]
        listed = first_that_fit(list(filter(None, metrics)), settings.context // 5)
        user = sections({"Tables": "\n\n".join(about.values()), "Metrics": "\n".join(listed)})
        try:
            Budget(settings).require(self._calls, self._tokens + count_tokens(system + user))
            self._calls += 1
            _log(self.name, system, user)
            completion = self._model.complete(Request(system, user, json_schema(shape)), Event())
            self._tokens += completion.input_tokens + completion.output_tokens
            return secrecy.veil.lifted(read_reply(completion.text, shape, completion.cut_off))
        except ModelError as error:
            self._problem, self._is_down = str(error), True
        except Unreadable as error:
            self._problem = f"A reply could not be used. {error}"
        return None


def _log(model: str, system: str, user: str) -> None:
    with suppress(OSError):
        home = Store(load_settings().home).make_folder("")
        with (home / LOG).open("a") as log:
            log.write(json.dumps({"model": model, "system": system, "user": user}) + "\n")
