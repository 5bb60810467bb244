"""Values as JSON can hold them."""

import json
from collections.abc import Mapping
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from agentgraph_lab.errors import InputError
from agentgraph_lab.report.prose import finite


def json_value(value: Any) -> Any:
    """ISO dates, no NaN, and nothing that JSON lacks."""
    if isinstance(value, dict):
        return {str(key): json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [json_value(item) for item in value]
    if pd.isna(value):
        return None
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return finite(value)
    return value if isinstance(value, str | int) else str(value)


def storable(params: object) -> dict[str, Any]:
    """Parameters as the journal will give them back, so a first pass and a resumed one agree."""
    if not isinstance(params, Mapping):
        raise InputError(f"`params` must be a dict, not {type(params).__name__}.")

    def plain(value: object) -> object:
        if isinstance(value, pd.Index | pd.Series | np.ndarray | set):
            return list(value)
        return value.item() if isinstance(value, np.number) else str(value)

    return {str(key): json.loads(json.dumps(value, default=plain)) for key, value in params.items()}
