"""A step that calls a user's own function."""

import inspect
import json
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, is_dataclass
from typing import Any, TypeVar, overload

import pandas as pd
import pyarrow as pa

from agentgraph_lab.errors import Cancelled, InputError, QueryError
from agentgraph_lab.sources.base import Result
from agentgraph_lab.steps.base import Resources, StepType
from agentgraph_lab.steps.context import Context

F = TypeVar("F", bound=Callable[..., Any])
# A look-up service is often paid for by the call.
MAX_CALLS = 1000


@dataclass(frozen=True)
class RegisteredTool:
    name: str
    function: Callable[..., Any]

    @property
    def parameters(self) -> list[str]:
        return list(inspect.signature(self.function).parameters)

    @property
    def signature(self) -> str:
        """Without the default values, where a key or a password may be."""
        whole = inspect.signature(self.function)
        hidden = [
            p if p.default is p.empty else p.replace(default=...) for p in whole.parameters.values()
        ]
        return self.name + str(whole.replace(parameters=hidden)).replace("Ellipsis", "...")

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or ""


_TOOLS: dict[str, RegisteredTool] = {}


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(*, name: str | None = None) -> Callable[[F], F]: ...
def tool(function: F | None = None, /, *, name: str | None = None) -> F | Callable[[F], F]:
    """Register a function as a `Tool` step, under its own name or `name`. It stays as it is.

    Registering a name again replaces the function, as running a cell again should.
    """

    def register(function: F) -> F:
        if not callable(function) or inspect.iscoroutinefunction(function):
            raise InputError('Put @agl.tool or @agl.tool(name="...") on a function, not async.')
        known_as = name or getattr(function, "__name__", "")
        if not known_as.isidentifier():
            raise InputError(f"{known_as!r} cannot name a tool. Give a name such as 'look_up'.")
        for p in inspect.signature(function).parameters.values():
            if p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY):
                raise InputError(f"A tool is called by keyword, so {known_as} cannot take `{p}`.")
        _TOOLS[known_as] = RegisteredTool(known_as, function)
        return function

    return register if function is None else register(function)


def tools() -> dict[str, RegisteredTool]:
    """The registered tools by name, each with its `signature` and `description`."""
    return dict(_TOOLS)


def find_tool(wanted: object) -> RegisteredTool:
    """By name, or by the function itself."""
    for known in _TOOLS.values():
        if wanted is known.function or wanted == known.name:
            return known
    name = getattr(wanted, "__name__", wanted)
    others = f" Registered: {', '.join(_TOOLS)}." if _TOOLS else ""
    raise QueryError(
        f"The tool {name} is not registered in this process. Define it with @agl.tool, "
        f"then run again.{others}"
    )


def references(params: Mapping[str, Any]) -> dict[str, dict[str, str]]:
    """The arguments that are `{"step": name}` or `{"step": name, "column": name}`."""
    return {
        key: value
        for key, value in params.items()
        if isinstance(value, dict) and "step" in value and set(value) <= {"step", "column"}
    }


class Tool(StepType):
    """`uses` names the tool, and `params` are its arguments.

    Given a step, it gets that result. Given a column, it is called once for each distinct value.
    """

    def parameters(self, uses: str | None) -> list[str]:
        return _TOOLS[uses].parameters if uses in _TOOLS else []

    def reads(self, context: Context) -> list[str]:
        return [str(wanted["step"]) for wanted in references(context.step.params).values()]

    def run(self, context: Context, resources: Resources) -> Result:
        called, params = find_tool(context.step.lead.uses), context.step.params
        try:
            inspect.signature(called.function).bind(**params)
        except TypeError as error:
            raise QueryError(f"{called.signature} cannot be called so: {error}.") from None
        deadline = time.monotonic() + resources.limits.query_seconds
        whole = {
            key: _earlier(context, wanted["step"])
            for key, wanted in references(params).items()
            if "column" not in wanted
        }
        frames: list[pd.DataFrame] = []
        calls = _calls(context)
        for varying in calls:
            if resources.cancel.is_set():
                raise Cancelled("The run was stopped.")
            if time.monotonic() > deadline:
                raise QueryError(
                    f"{called.name} made {len(frames)} of {len(calls)} calls in "
                    f"{resources.limits.query_seconds} s. Give it less, or raise query_seconds."
                )
            arguments = params | {key: frame.copy() for key, frame in whole.items()} | varying
            frames.append(_beside(varying, _call(called, arguments)))
        frame = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame({"result": []})
        most = resources.limits.max_rows
        return Result(_storable(frame.head(most)), cut=len(frame) > most)

    def code(self, context: Context, variable: str, relations: Mapping[str, str]) -> str:
        name = context.step.name
        return f"{name} = {variable}.step({name!r}).run()"


def _earlier(context: Context, name: str) -> pd.DataFrame:
    step = next((s for s in context.ancestors.values() if name in (s.name, s.id)), None)
    if step is None:
        raise QueryError(f"{context.step.name} reads {name}, which is not a step before it.")
    if step.frame is None or step.cut:
        raise QueryError(f"{context.step.name} needs the whole result of {name}.")
    return step.frame


def _calls(context: Context) -> list[dict[str, Any]]:
    """The arguments that differ from call to call. A row with a missing value gets no call."""
    wanted = {key: at for key, at in references(context.step.params).items() if "column" in at}
    if not wanted:
        return [{}]
    steps = sorted({at["step"] for at in wanted.values()})
    if len(steps) > 1:
        raise QueryError(f"A tool's columns must be of one step, not of {' and '.join(steps)}.")
    frame = _earlier(context, steps[0])
    for at in wanted.values():
        if at["column"] not in frame.columns:
            has = ", ".join(map(str, frame.columns))
            raise QueryError(f"{steps[0]} has no column {at['column']!r}. It has: {has}.")
    rows = pd.DataFrame({key: frame[at["column"]] for key, at in wanted.items()}).dropna()
    rows = rows[~rows.astype(str).duplicated()]
    if len(rows) > MAX_CALLS:
        raise QueryError(
            f"That would be {len(rows):,} calls, and the limit is {MAX_CALLS:,}. Narrow "
            f"{steps[0]}, or leave out `column` to pass its whole result in one call."
        )
    return [dict(zip(wanted, row, strict=True)) for row in rows.itertuples(index=False)]


def _call(called: RegisteredTool, arguments: dict[str, Any]) -> pd.DataFrame:
    try:
        return _as_frame(called.function(**arguments))
    except (Exception, SystemExit) as error:
        raise QueryError(f"{called.name} raised {type(error).__name__}: {error}") from error


def _as_frame(value: Any) -> pd.DataFrame:
    if isinstance(value, pd.Series):
        value = value.to_frame(value.name or "result")
    if isinstance(value, pd.DataFrame):
        labelled = any(value.index.names) or not pd.api.types.is_integer_dtype(value.index)
        frame = value.reset_index(drop=not labelled).rename(columns=str)
        if frame.columns.has_duplicates:
            raise ValueError("its result has two columns of one name")
        return frame
    rows = value if isinstance(value, list) else [value]
    return pd.DataFrame([_as_row(row) for row in rows]).rename(columns=str)


def _as_row(value: Any) -> dict[Any, Any]:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    if value is None:
        return {}
    return dict(value) if isinstance(value, Mapping) else {"result": value}


def _beside(arguments: dict[str, Any], frame: pd.DataFrame) -> pd.DataFrame:
    """Each row says which call it came from, and a call that found nothing keeps a row."""
    if arguments and not len(frame):
        frame = frame.reindex([0])
    asked = {key: [value] * len(frame) for key, value in arguments.items() if key not in frame}
    return pd.concat([pd.DataFrame(asked, index=frame.index), frame], axis=1)


def _storable(frame: pd.DataFrame) -> pd.DataFrame:
    """Nested and mixed values become text, so that a stored result is the same as a fresh one."""

    def text(value: Any) -> str:
        nested = isinstance(value, dict | list | tuple)
        return json.dumps(value, default=str, ensure_ascii=False) if nested else str(value)

    frame = frame.infer_objects() if len(frame.columns) else frame.assign(result=None)
    for name in frame.columns[frame.dtypes == "object"]:
        try:
            flat = not pa.types.is_nested(pa.array(frame[name], from_pandas=True).type)
        except (pa.ArrowException, OverflowError):
            flat = False
        if not flat:
            frame[name] = frame[name].map(text, na_action="ignore")
    return frame
