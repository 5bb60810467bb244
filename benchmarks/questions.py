"""Plain questions over flights, Chinook and InsightBench tables, checked against pandas.

The questions in `questions.txt` are model-written. Each has a pandas expression for its answer,
or `ASK` when the data or the wording does not settle one. A question is answered rightly, asked
back, or answered wrongly.
"""

import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import arguments, ask, figure, flights

import agentgraph_lab as agl

INSIGHTBENCH = {"incidents": 1, "assets": 17, "expenses": 23, "goals": 29}


@dataclass
class Leaders:
    figures: pd.Series
    places: int


def top(figures: pd.Series, places: int = 1) -> Leaders:
    return Leaders(figures[figures.round(8).rank(method="min", ascending=False) <= places], places)


def bottom(figures: pd.Series, places: int = 1) -> Leaders:
    return Leaders(figures[figures.round(8).rank(method="min") <= places], places)


def load(folder: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """What is investigated, by name, and the frames that the expressions use."""
    table = flights().drop(columns="late")
    music = folder / "tables-chinook" / "chinook.sqlite"
    data: dict[str, Any] = {"flights": {"flights": table}, "chinook": music}
    frames = {"f": table.assign(date=pd.to_datetime(table[["year", "month", "day"]]))}
    for name, flag in INSIGHTBENCH.items():
        path = folder / "tables-insightbench" / "tables" / f"flag-{flag}.csv"
        data[name], frame = {name: path}, pd.read_csv(path)
        dates = [column for column in frame if column.endswith(("_at", "_on", "_date"))]
        frames[name] = frame.assign(
            **{c: pd.to_datetime(frame[c], format="ISO8601") for c in dates}
        )
    with closing(sqlite3.connect(f"{music.resolve().as_uri()}?mode=ro", uri=True)) as db:
        for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            frames[name] = pd.read_sql(f"SELECT * FROM {name}", db)
    frames["Invoice"]["InvoiceDate"] = pd.to_datetime(frames["Invoice"]["InvoiceDate"])
    tracks = frames["Track"].merge(frames["Album"]).rename(columns={"Name": "Track"})
    for name in ("Genre", "MediaType", "Artist"):
        tracks = tracks.merge(frames[name].rename(columns={"Name": name}))
    lines = frames["InvoiceLine"].merge(tracks.drop(columns="UnitPrice"))
    return data, frames | {"tracks": tracks, "lines": lines.merge(frames["Invoice"])}


def key(value: Any) -> str:
    if isinstance(value, pd.Period):
        value = value.start_time
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if pd.isna(value) else str(value).removesuffix(" 00:00:00")


def agrees(result: pd.DataFrame, truth: Any) -> bool:
    """Figures by group, a set of values, source rows, or one or more figures."""
    if isinstance(truth, Leaders):
        return "rank" in result and agrees(result[result["rank"] <= truth.places], truth.figures)
    if isinstance(truth, pd.Series):
        depth = truth.index.nlevels
        if len(result) != len(truth) or result.shape[1] <= depth:
            return False
        found = {frozenset(map(key, row[:depth])): row[depth] for row in result.to_numpy()}
        wanted = truth.reset_index(name="figure").astype(object).to_numpy()
        pairs = [
            (found.get(frozenset(map(key, row[:depth])), np.inf), row[depth]) for row in wanted
        ]
        return all(
            np.isclose(*(np.nan if pd.isna(x) else x for x in p), equal_nan=True) for p in pairs
        )
    if isinstance(truth, set):
        return set(map(key, result.iloc[:, 0])) - {""} == set(map(key, truth)) - {""}
    if isinstance(truth, pd.DataFrame):
        same = (
            c in result and Counter(map(key, result[c])) == Counter(map(key, truth[c]))
            for c in truth
        )
        return all(same)
    figures = np.atleast_1d(truth)
    numbers = pd.to_numeric(result.iloc[0, : len(figures)], errors="coerce") if len(result) else []
    return len(result) == 1 and len(numbers) == len(figures) and np.allclose(numbers, figures)


def verdict(inv: agl.Investigation, expression: str, frames: dict[str, Any]) -> str:
    if inv.status == "done" and inv.outcome in ("inconclusive", "unanswerable"):
        return "rightly refused" if expression == "ASK" else "asked back"
    if expression == "ASK":
        return "WRONG"
    # The expressions are this benchmark's own, from the file beside it.
    truth = eval(expression, {"top": top, "bottom": bottom, **frames})
    return "right" if len(inv.result.columns) and agrees(inv.result, truth) else "WRONG"


def main() -> None:
    options = arguments(__doc__)
    data, frames = load(options.data)
    tally: dict[str, Counter[str]] = {}
    for line in Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines():
        if line.startswith("#"):
            part = line.removeprefix("# ")
        if line.startswith("#") or not line or (options.only or "") not in f"{part} {line}":
            continue
        name, question, expression = line.split(" | ", 2)
        inv = ask(question, data[name])
        result = verdict(inv, expression, frames)
        for group in (part, name, "all"):
            tally.setdefault(group, Counter())[result] += 1
        if result == "WRONG" or (options.verbose and result == "asked back"):
            print(f"{result}: {question}\n    {' '.join(inv.answer.split())[:300]}", flush=True)
    outcomes = ["right", "asked back", "rightly refused", "WRONG"]
    table = pd.DataFrame(tally).T.reindex(columns=outcomes).fillna(0).astype(int).sort_index()
    answerable = table["right"] + table["asked back"] + table["WRONG"]
    print(table.assign(answered=(table["right"] / answerable).map("{:.0%}".format)))
    counts = ", ".join(f"{tally['all'][outcome]} {outcome.lower()}" for outcome in outcomes)
    figure(f"{tally['all'].total()} questions", counts, "none wrong", not tally["all"]["WRONG"])


if __name__ == "__main__":
    main()
