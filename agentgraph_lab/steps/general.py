"""The everyday statistics as steps, each on the result that its parameter `of` names."""

import inspect
from collections.abc import Callable

import pandas as pd

from agentgraph_lab.analysis.general import FUNCTIONS
from agentgraph_lab.steps.context import Context


def _as_step(function: Callable[..., pd.DataFrame]) -> Callable[..., pd.DataFrame]:
    def step(context: Context, of: str, **columns: str) -> pd.DataFrame:
        if (frame := context.result(of)) is None:
            raise ValueError(f"the result of {of} is empty, cut or missing")
        return function(frame, **columns)

    own = list(inspect.signature(step).parameters.values())[:2]
    columns = list(inspect.signature(function).parameters.values())[1:]
    step.__signature__ = inspect.Signature([*own, *columns])  # type: ignore[attr-defined]
    step.__doc__ = function.__doc__
    return step


STATISTICS = {function.__name__: _as_step(function) for function in FUNCTIONS}
