"""The language that sentences are worded in just now.

It is a context variable, so runs on different threads each have their own.
"""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from agentgraph_lab.chain.language import Language


@dataclass(frozen=True)
class Voice:
    """`names` holds the data's own names and values, each with what to call it."""

    language: Language = "en"
    names: Mapping[str, str] = field(default_factory=dict)


_ENGLISH = Voice()
_current = ContextVar("voice", default=_ENGLISH)


def voice() -> Voice:
    return _current.get()


def as_worded(language: Language | None) -> AbstractContextManager[None]:
    """For adding to a snapshot or a chart. One that names no language is in English."""
    return speaking(Voice(language or "en"))


@contextmanager
def speaking(chosen: Voice) -> Iterator[None]:
    earlier = _current.set(chosen)
    try:
        yield
    finally:
        _current.reset(earlier)
