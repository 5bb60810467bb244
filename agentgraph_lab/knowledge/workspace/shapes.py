"""From a document to typed records. msgspec alone would name neither the key nor the line."""

import json
import math
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import inspect as types

from agentgraph_lab.chain.pattern import Record
from agentgraph_lab.knowledge.workspace.document import Bare, Document, Place, suggestion

R = TypeVar("R", bound=Record)

_SCALARS: dict[type, tuple[type, str]] = {
    types.StrType: (str, "text. Put it in quotes"),
    types.IntType: (int, "a whole number, such as 7"),
    types.FloatType: (float, "a number, such as 0.95"),
    types.BoolType: (bool, "true or false"),
}
_type_of = cache(types.type_info)


def record_of(document: Document, shape: type[R]) -> R:
    try:
        record: R = _Reader(document).read(document.data, _type_of(shape), ())
    except RecursionError:
        raise document.mistake((), "An alias holds itself. Write its value out.") from None
    return record


class _Reader:
    def __init__(self, document: Document) -> None:
        self._mistake = document.mistake

    def read(self, value: Any, kind: types.Type, place: Place) -> Any:
        match kind:
            case types.UnionType():
                (inner,) = (t for t in kind.types if not isinstance(t, types.NoneType))
                return None if value is None else self.read(value, inner, place)
            case types.StructType():
                return self._record(self._mapping(value, place), kind, place)
            case types.DictType():
                entries = self._mapping(value, place).items()
                return {k: self.read(v, kind.value_type, (*place, k)) for k, v in entries}
            case types.VarTupleType():
                if not isinstance(value, list | None):
                    raise self._expected(value, "a list. Put it in square brackets", place)
                items = enumerate(value or ())
                return tuple(self.read(v, kind.item_type, (*place, n)) for n, v in items)
            case types.LiteralType():
                if value not in kind.values:
                    choices = ", ".join(f'"{choice}"' for choice in kind.values)
                    raise self._expected(value, f"one of {choices}", place)
                return kind.values[kind.values.index(value)]
            case types.AnyType():
                return self._untyped(value, place)
        return self._scalar(value, kind, place)

    def _record(self, given: dict[str, Any], kind: types.StructType, place: Place) -> Any:
        fields = {field.name: field for field in kind.fields}
        values = {}
        for name, value in given.items():
            if name not in fields:
                problem = f"There is no field {name!r} here. {suggestion(name, fields)}"
                if value is None and not name.isidentifier():
                    problem += " Within { }, put double quotes around a value that holds a comma."
                raise self._mistake((*place, name), problem)
            if value is not None:
                values[name] = self.read(value, fields[name].type, (*place, name))
        for name, field in fields.items():
            if field.required and name not in values:
                raise self._mistake(place, f"The field {name!r} is missing. Add it.")
        return kind.cls(**values)

    def _mapping(self, value: Any, place: Place) -> dict[str, Any]:
        if not isinstance(value, dict | None):
            raise self._expected(value, "names with values, as in name: value", place)
        return {"null" if key is None else str(key): item for key, item in (value or {}).items()}

    def _scalar(self, value: Any, kind: types.Type, place: Place) -> Any:
        wanted, words = _SCALARS[type(kind)]
        if wanted is str and isinstance(value, str):
            return str(value)
        with suppress(msgspec.ValidationError):
            given = str(value) if isinstance(value, Bare) else value
            found: Any = msgspec.convert(given, wanted, strict=False)
            if math.isfinite(found):
                return found
        raise self._expected(value, words, place)

    def _untyped(self, value: Any, place: Place) -> Any:
        if isinstance(value, Bare):
            with suppress(ValueError):
                return json.loads(value)
            return str(value)
        if isinstance(value, list):
            return [self._untyped(item, place) for item in value]
        if isinstance(value, dict):
            return {k: self._untyped(v, place) for k, v in self._mapping(value, place).items()}
        return value

    def _expected(self, value: Any, words: str, place: Place) -> Exception:
        names = {dict: "names with values", list: "a list", type(None): "nothing"}
        # Under `sources`, a value may be a secret.
        shown = "something else" if place[:1] == ("sources",) else f"{value!r:.60}"
        return self._mistake(place, f"Found {names.get(type(value), shown)}, but expected {words}.")
