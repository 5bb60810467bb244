"""A run speaks the language of its question."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain.language import HAN, language_of
from agentgraph_lab.report.voice import Voice, speaking

P = ParamSpec("P")
R = TypeVar("R")


def voice_of(run: Run) -> Voice:
    if language_of(run.question) == "en":
        return Voice()

    def called(name: str, synonyms: Iterable[str]) -> str:
        """By the Chinese word that the question has, or else by the first."""
        words = [word for word in (name, *synonyms) if HAN.search(word)]
        said = [word for word in words if word in run.question]
        return max(said, key=len) if said else next(iter(words), name)

    columns = [column for table in run.schema.values() for column in table.columns.values()]
    names = {value: value for c in columns for value in c.values if isinstance(value, str)}
    names |= {name: name for name in run.schema}
    for column in sorted(columns, key=lambda column: bool(column.meaning.synonyms)):
        names[column.name] = called(column.name, column.meaning.synonyms)
    for name, metric in run.domain.metrics.items():
        label = name.replace("_", " ")
        names[name] = names[label] = called(label, metric.synonyms)
    return Voice("zh", names)


def in_its_language(act: Callable[Concatenate[Run, P], R]) -> Callable[Concatenate[Run, P], R]:
    """For a function that words sentences of the run that it is given."""

    @wraps(act)
    def spoken(run: Run, /, *args: P.args, **kwargs: P.kwargs) -> R:
        with speaking(voice_of(run)):
            return act(run, *args, **kwargs)

    return spoken
