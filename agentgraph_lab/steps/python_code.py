"""A step that runs pandas or matplotlib code in a process of its own.

That keeps mistakes away from the kernel and its secrets. It is no security sandbox: the code can
do whatever its user can, which is why a person must approve it first.
"""

import base64
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pyarrow as pa

from agentgraph_lab.errors import Cancelled, QueryError
from agentgraph_lab.sources.base import Result, Source
from agentgraph_lab.steps.base import Resources, StepType
from agentgraph_lab.steps.context import Context

# The key in a result's `attrs` of the PNG that its code drew, in base64.
PICTURE = "picture"
_RUNNER = Path(__file__).with_name("python_runner.py")


class Python(StepType):
    """`params["query"]` is the code. It finds its parents' results under their names."""

    unguarded = True

    def parameters(self, uses: str | None) -> list[str]:
        return []

    def write(self, context: Context, source: Source) -> str:
        return str(context.step.params["query"])

    def run(self, context: Context, resources: Resources) -> Result:
        with tempfile.TemporaryDirectory(prefix="agentgraph-", ignore_cleanup_errors=True) as name:
            folder = Path(name)
            job = {
                "code": context.step.query,
                "inputs": _copy_inputs(context, folder),
                "path": [os.path.abspath(entry) for entry in sys.path if entry],  # noqa: PTH100
                "max_rows": resources.limits.max_rows,
            }
            (folder / "job.json").write_text(json.dumps(job))
            _supervise(folder, resources)
            return _collect(folder, resources.limits.max_rows)

    def code(self, context: Context, variable: str, relations: Mapping[str, str]) -> str:
        lines = ["import matplotlib.pyplot as plt", "import numpy as np", "import pandas as pd", ""]
        lines += [f"{name} = {variable}[{name!r}]" for name in _inputs(context)]
        return "\n".join([*lines, context.step.query or ""])


def _inputs(context: Context) -> dict[str, pd.DataFrame]:
    parents = [step for step in context.ancestors.values() if step.id in context.step.after]
    if cut := next((step for step in parents if step.cut), None):
        raise QueryError(f"The result of {cut.name} was cut, so nothing can be computed from it.")
    return {step.name: step.frame for step in parents if step.frame is not None}


def _copy_inputs(context: Context, folder: Path) -> list[str]:
    inputs = _inputs(context)
    for place, (name, frame) in enumerate(inputs.items()):
        try:
            frame.to_parquet(folder / f"input_{place}.parquet")
        except (pa.ArrowException, OSError, ValueError) as error:
            raise QueryError(f"The result of {name} cannot be handed over: {error}") from None
    return list(inputs)


def _environment(folder: Path) -> dict[str, str]:
    import matplotlib

    own = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(folder))
    # Without its font cache, matplotlib takes seconds to start.
    own |= {"MPLBACKEND": "Agg", "MPLCONFIGDIR": matplotlib.get_cachedir()}
    # Python cannot start on Windows without it.
    return own | {name: os.environ[name] for name in ("SYSTEMROOT",) if name in os.environ}


def _supervise(folder: Path, resources: Resources) -> None:
    limits, quiet = resources.limits, subprocess.DEVNULL
    child = psutil.Popen(
        [sys.executable, "-I", str(_RUNNER)],
        cwd=folder,
        env=_environment(folder),
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
    )
    deadline, family = time.monotonic() + limits.python_seconds, set[psutil.Process]()
    try:
        while child.poll() is None:
            if resources.cancel.wait(0.02):
                raise Cancelled("The run was stopped.")
            if time.monotonic() > deadline:
                raise QueryError(
                    f"The code ran for over {limits.python_seconds} s (python_seconds)."
                )
            with suppress(psutil.Error):
                family.update(living := [child, *child.children(recursive=True)])
                if sum(one.memory_info().rss for one in living) > limits.python_megabytes * 1e6:
                    raise QueryError(
                        f"The code used over {limits.python_megabytes:,} MB (python_megabytes)."
                    )
    finally:
        for process in (child, *family):
            with suppress(psutil.Error):
                process.kill()
        child.wait()


def _collect(folder: Path, max_rows: int) -> Result:
    if (error := folder / "error.txt").exists():
        raise QueryError(error.read_text("utf-8"))
    try:
        frame = pd.read_parquet(folder / "result.parquet")
    except (OSError, pa.ArrowException):
        raise QueryError("The code ended its process before it gave a result.") from None
    cut, frame = len(frame) > max_rows, frame.head(max_rows)
    picture = folder / "picture.png"
    frame.attrs = (
        {PICTURE: base64.b64encode(picture.read_bytes()).decode()} if picture.exists() else {}
    )
    return Result(frame, cut)
