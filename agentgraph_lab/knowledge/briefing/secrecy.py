"""Which columns and values of a schema a model may be told of."""

import re

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.reading.names import is_misspelling
from agentgraph_lab.knowledge.schema import Schema
from agentgraph_lab.llm.settings import ModelSettings
from agentgraph_lab.llm.veil import Veil


class Secrecy:
    """`private` holds columns' names in lower case. `samples` says that other values may go.

    A name that is private in one table is so in all, since a query may not say which it means.
    """

    def __init__(self, schema: Schema, settings: ModelSettings) -> None:
        columns = [column for table in schema.values() for column in table.own_columns.values()]
        self.private = {name.rpartition(".")[2] for name in settings.private} | settings.private
        names = {column.name.lower() for column in columns}
        for unknown in sorted(self.private - names):
            if near := [name for name in names - self.private if is_misspelling(unknown, name)]:
                raise InputError(
                    f"LLM_PRIVATE names {unknown}, and this data has {near[0]}. Correct it, or "
                    "remove it if it is another column. Nothing was sent."
                )
        self.private |= {column.name.lower() for column in columns if column.meaning.private}
        self.samples = settings.sharing == "samples"
        kept_back = [c for c in columns if not self.samples or c.name.lower() in self.private]
        values = [value for c in kept_back for value in (*c.values, c.minimum, c.maximum)]
        self.veil = Veil(value for value in values if isinstance(value, str))

    def names_private(self, text: str) -> bool:
        return any(
            re.search(rf"(?<![a-z0-9_]){re.escape(name)}(?![a-z0-9_])", text, re.I)
            for name in self.private
        )

    def written(self, text: str) -> str:
        """Something that people wrote about the data. Nothing, if it is about a private column."""
        return "" if self.names_private(text) else self.veil.hide(text, not self.samples)
