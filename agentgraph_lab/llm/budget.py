"""The most that one run may spend on a model."""

from dataclasses import dataclass

from agentgraph_lab.errors import ModelError
from agentgraph_lab.llm.settings import ModelSettings

DEEP_FACTOR = 3


@dataclass(frozen=True)
class Budget:
    settings: ModelSettings
    deep: bool = False

    def require(self, calls: int, tokens: int) -> None:
        """`calls` have been made, and `tokens` counts the next one's prompt too."""
        factor = DEEP_FACTOR if self.deep else 1
        if calls >= (most := self.settings.max_calls * factor):
            raise ModelError(f"The budget of model calls, {most}, is used up (LLM_MAX_CALLS).")
        if tokens > (most := self.settings.max_tokens * factor):
            raise ModelError(f"The budget of tokens, {most:,}, is too small (LLM_MAX_TOKENS).")
