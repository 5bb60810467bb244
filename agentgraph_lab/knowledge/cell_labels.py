"""Which cells of any result are labels, and which amounts."""

import re
from datetime import date
from numbers import Number

import numpy as np
import pandas as pd

from agentgraph_lab.knowledge.reading.names import parts

# Whole numbers in a column whose name ends so are labels, and are told without separators.
_LABEL_ENDS = re.compile(r"\w*id|code|zip|year|yr|month|week|day|hour|quarter|no|number|rank")


def is_label(column: str, value: object) -> bool:
    if isinstance(value, bool | np.bool_) or not isinstance(value, Number):
        return not (pd.api.types.is_scalar(value) and pd.isna(value))
    words = parts(column) or ("",)
    counted = {"count", "num", "total", "avg", "per", "paid", "valid"} & set(words)
    whole = float(value).is_integer()  # type: ignore[arg-type]
    return whole and not counted and bool(_LABEL_ENDS.fullmatch(words[-1]))


def label_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}"
    return str(value).removesuffix(" 00:00:00") if isinstance(value, date) else str(value)
