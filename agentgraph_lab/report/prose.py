"""Sentences turned into spans of text, in which figures keep their references."""

import math
import re
from collections import ChainMap
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from string import Formatter
from typing import NotRequired, TypedDict

import yaml

from agentgraph_lab.chain import Figure, Sentence, Step, say
from agentgraph_lab.chain.language import Language
from agentgraph_lab.chain.sentence import Argument
from agentgraph_lab.report.chinese_labels import in_chinese
from agentgraph_lab.report.numbers import format_number
from agentgraph_lab.report.voice import voice


class CellValue(TypedDict):
    step: str
    row: int
    column: str
    value: float | None


class Span(TypedDict):
    """Plain text; with `step` a citation; with `cells` too, a figure.

    In `calculation`, `{0}`, `{1}`, ... stand for `cells`.
    """

    text: str
    step: NotRequired[str]
    value: NotRequired[float | None]
    cells: NotRequired[list[CellValue]]
    calculation: NotRequired[str]


@cache
def catalogue(language: Language) -> dict[str, str]:
    """Only the messages that were written in that language."""
    found: dict[str, str] = {}
    for file in sorted((Path(__file__).parent / "messages" / language).glob("*.yaml")):
        found |= yaml.load(file.read_text("utf-8"), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return found


def messages() -> Mapping[str, str]:
    """In the language being spoken, or else in English."""
    return ChainMap(catalogue(voice().language), catalogue("en"))


def localised(text: str, argument: str = "") -> str:
    """A label that a reader built in English. `argument` is its name in a message."""
    return text if voice().language == "en" else in_chinese(text, argument, voice().names)


def wording(sentence: Sentence) -> str:
    return sentence.wording or messages()[sentence.key]


def finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def plain(sentence: Sentence | str) -> str:
    return "".join(span["text"] for span in _spans(sentence, {}))


def paragraph(sentences: Iterable[Sentence], steps: Mapping[str, Step]) -> list[Span]:
    """The sentences in a row, each citing the steps of its figures and its `cites` argument."""
    spans: list[Span] = []
    stop, space = messages()["run.full_stop"], messages()["run.space"]
    for sentence in sentences:
        parts = _spans(sentence, steps)
        cited = dict.fromkeys(cell.step for figure in sentence.figures() for cell in figure.cells)
        if isinstance(source := sentence.args.get("cites"), str):
            cited[source] = None
        if cited:
            parts[-1]["text"] = parts[-1]["text"].removesuffix(stop).removesuffix(".")
            for step in cited:
                parts += [{"text": space}, {"text": f"[{step}]", "step": step}]
            parts.append({"text": stop})
        spans += [{"text": space}, *parts] if spans else parts
    return _merged(spans)


def markdown(spans: Iterable[Span]) -> str:
    return "".join(s["text"] if "step" in s else escape_markdown(s["text"]) for s in spans)


def escape_markdown(text: str) -> str:
    """Text that stays text. An underscore inside a word is harmless, and is left to be read."""
    text = re.sub(r"[\\`*\[\]$|~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
    text = re.sub(r"&(?=#?\w+;)", "&amp;", text)
    text = re.sub(r"<(?![\s=>\d])", "&lt;", text)
    return re.sub(r"\s*[\r\n]\s*", " ", text)


def _spans(
    argument: Argument, steps: Mapping[str, Step], digits: int = 0, role: str = ""
) -> list[Span]:
    if isinstance(argument, Figure):
        return [_figure(argument, steps, digits)]
    if isinstance(argument, int):
        return [{"text": f"{argument:,}"}]
    if isinstance(argument, str):
        return [{"text": localised(argument, role)}]
    if isinstance(argument, tuple):
        return _listed(argument, steps, role)
    spans: list[Span] = []
    for literal, name, spec, _ in Formatter().parse(wording(argument)):
        if literal:
            spans.append({"text": literal})
        if name:
            extra = _digits_to_differ(argument) if name in ("before", "after") else 0
            # A model's own wording has slots that are filled in its language already.
            parts = _spans(argument.args[name], steps, extra, "text" if argument.wording else name)
            if spec == "capital" and parts:
                parts[0]["text"] = _capitalised(parts[0]["text"])
            spans += parts
    return spans


def _capitalised(text: str) -> str:
    """A name such as unit_price or iPhone keeps its spelling."""
    first = text.split(" ")[0]
    return text[0].upper() + text[1:] if first.isalpha() and first.islower() else text


def _digits_to_differ(sentence: Sentence) -> int:
    pair = [sentence.args.get("before"), sentence.args.get("after")]
    figures = [figure for figure in pair if isinstance(figure, Figure)]
    for digits in range(4):
        if len({format_number(f.value, f.style, digits) for f in figures}) == 2:
            return digits
    return 0


def _listed(items: tuple[str | Sentence, ...], steps: Mapping[str, Step], role: str) -> list[Span]:
    items = tuple(
        say("run.verbatim", text=localised(i, role)) if isinstance(i, str) else i for i in items
    )
    spans: list[Span] = []
    for item in items[:-2]:
        spans += [*_spans(item, steps), {"text": messages()["run.list.separator"]}]
    if len(items) < 2:
        return _spans(items[0], steps) if items else []
    return spans + _spans(say("run.list.pair", first=items[-2], last=items[-1]), steps)


def _figure(figure: Figure, steps: Mapping[str, Step], digits: int) -> Span:
    cells: list[CellValue] = [
        {
            "step": cell.step,
            "row": cell.row,
            "column": cell.column,
            "value": finite(steps[cell.step].cite(cell.row, cell.column).value),
        }
        for cell in figure.cells
        if cell.step in steps
    ]
    return {
        "text": format_number(figure.value, figure.style, digits),
        "step": figure.cells[0].step,
        "value": finite(figure.value),
        "cells": cells,
        "calculation": figure.calculation,
    }


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in spans:
        if merged and "step" not in span and "step" not in merged[-1]:
            merged[-1] = {"text": merged[-1]["text"] + span["text"]}
        elif span["text"]:
            merged.append(span)
    return merged
