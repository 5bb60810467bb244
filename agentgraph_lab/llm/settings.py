"""Which model is used, and what it may be told. Only the user's own settings decide that."""

from dataclasses import dataclass, field
from typing import Literal, cast
from urllib.parse import urlsplit

from agentgraph_lab.errors import InputError
from agentgraph_lab.settings import environment, whole_number

OPENAI = "https://api.openai.com/v1"
# Parts of the method that a benchmark switches off, with a variable that is not public.
PARTS = ("knowledge", "examples", "repair", "evaluator", "chain")
Sharing = Literal["samples", "schema"]


@dataclass(frozen=True)
class ModelSettings:
    """`context` is the model's window in tokens. `max_calls` and `max_tokens` are for one run."""

    name: str = ""
    base_url: str = field(default=OPENAI, repr=False)
    api_key: str = field(default="", repr=False)
    sharing: Sharing = "samples"
    private: frozenset[str] = frozenset()
    without: frozenset[str] = frozenset()
    context: int = 32_000
    seconds: int = 120
    max_calls: int = 20
    max_tokens: int = 200_000


def load_model_settings() -> ModelSettings:
    values = environment()
    base_url = values.get("LLM_BASE_URL") or OPENAI
    if not endpoint_of(base_url):
        raise InputError("LLM_BASE_URL must be a URL such as http://localhost:11434/v1.")
    # A key that was set for OpenAI goes to nobody else.
    own_key = values.get("OPENAI_API_KEY", "") if base_url.rstrip("/") == OPENAI else ""
    sharing = values.get("LLM_SHARING", "").lower() or "samples"
    if sharing not in ("samples", "schema"):
        raise InputError(f"LLM_SHARING must be samples or schema, not {sharing!r}.")
    without = _names(values.get("_LLM_WITHOUT", ""))
    if unknown := sorted(without - set(PARTS)):
        raise InputError(f"_LLM_WITHOUT takes {', '.join(PARTS)}, not {unknown[0]!r}.")
    usual = ModelSettings()
    return ModelSettings(
        name=values.get("LLM_MODEL", ""),
        base_url=base_url,
        api_key=values.get("LLM_API_KEY") or own_key,
        sharing=cast(Sharing, sharing),
        private=_names(values.get("LLM_PRIVATE", "")),
        without=without,
        context=whole_number(values, "LLM_CONTEXT") or usual.context,
        seconds=whole_number(values, "LLM_SECONDS") or usual.seconds,
        max_calls=whole_number(values, "LLM_MAX_CALLS") or usual.max_calls,
        max_tokens=whole_number(values, "LLM_MAX_TOKENS") or usual.max_tokens,
    )


def endpoint_of(url: str) -> str:
    """Host and port alone, since the rest of a URL may hold a secret. Empty if it is no URL."""
    try:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            return ""
        return f"{parts.hostname}:{parts.port}" if parts.port else parts.hostname
    except ValueError:
        return ""


def _names(text: str) -> frozenset[str]:
    return frozenset(filter(None, (name.strip().lower() for name in text.split(","))))
