"""The child process of a Python step. It reads its job from its folder and leaves files there."""

import json
import sys
import traceback
from pathlib import Path
from typing import Any

_FILE = "<step>"
PICTURE_WIDTH = 900


def _run(job: dict[str, Any]) -> None:
    sys.path[:] = job["path"]
    import matplotlib.pyplot as plt
    import numpy as np
    import pandas as pd

    inputs = {name: pd.read_parquet(f"input_{n}.parquet") for n, name in enumerate(job["inputs"])}
    names: dict[str, Any] = {"pd": pd, "np": np, "plt": plt, **inputs}
    exec(compile(job["code"], _FILE, "exec"), names)
    result = names.get("result")
    if plt.get_fignums():
        figure = plt.gcf()
        dots = PICTURE_WIDTH / max(figure.get_size_inches())
        figure.savefig("picture.png", dpi=dots, bbox_inches="tight", facecolor="white")
        result = next(iter(inputs.values()), pd.DataFrame()) if result is None else result
    if result is None:
        raise ValueError("the code must set `result` to a DataFrame, or draw a figure")
    if np.isscalar(result):
        result = {"result": result}
    if isinstance(result, dict) and all(np.isscalar(value) for value in result.values()):
        result = [result]
    frame = pd.DataFrame(result).head(job["max_rows"] + 1)
    counted = frame.index.names == [None] and pd.api.types.is_integer_dtype(frame.index)
    frame = frame.reset_index(drop=counted)
    frame.columns = pd.Index(
        "_".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)
        for name in frame.columns
    )
    for name in frame.columns:
        if isinstance(frame[name].dtype, pd.CategoricalDtype | pd.IntervalDtype | pd.PeriodDtype):
            frame[name] = frame[name].astype(str)
    frame.to_parquet("result.parquet")


if __name__ == "__main__":
    try:
        _run(json.loads(Path("job.json").read_text()))
    except Exception as error:
        lines = [
            at.lineno for at in traceback.extract_tb(error.__traceback__) if at.filename == _FILE
        ]
        place = f" in line {lines[-1]}" if lines else ""
        Path("error.txt").write_text(f"{type(error).__name__}{place}: {error}"[:1000], "utf-8")
