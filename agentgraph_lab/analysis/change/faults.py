"""Faults in the data that pass for a change: days missing or loaded twice, nulls, one huge row."""

from collections.abc import Collection, Iterator
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from agentgraph_lab.analysis.change.moments import (
    PERIODS,
    ROWS,
    SQUARES,
    TOTAL,
    WEIGHT,
    Design,
    Floats,
    Mask,
    divide,
    residual_squares,
)
from agentgraph_lab.analysis.change.timeline import Timeline

CHECKS = ("missing_rows", "repeated_rows", "null_values", "single_row")
NULLS_SUFFIX = " missing"
# An empty day is this unlikely by chance where so many rows are usual: e^-10.
USUAL_ROWS = 10
# One row is named when it gives this part of the change, and is this many standard errors.
ROW_SHARE, ROW_ERRORS = 0.5, 4


@dataclass
class Fault:
    """`found` and `usual` are row counts, shares of nulls, or amounts, according to the check."""

    check: str
    at: int
    found: float
    usual: float
    column: str | None = None
    effect: float = 0.0


def find_faults(
    design: Design,
    over_time: pd.DataFrame | None,
    quality: pd.DataFrame | None,
    measured: Collection[str],
    filtered: Collection[str],
    watch_nulls: bool,
) -> pd.DataFrame:
    """A row for each fault and bucket with its effect on the change, and one for each check passed.

    `measured` and `filtered` are the columns, in lower case, of the metric and of the filter.
    """
    timeline = Timeline.of(design)
    faults: list[Fault] = []
    made = []
    if quality is not None:
        times = pd.to_datetime(quality["bucket"], format="ISO8601")
        counts = quality.drop(columns="bucket").set_axis(times).groupby(level=0).sum()
        counts = counts.reindex(timeline.starts, fill_value=0).astype(float)
        made += ["missing_rows", "null_values"]
        faults += _missing(timeline, counts["row_count"].to_numpy(), design.paired)
        if "distinct_rows" in counts:
            made.append("repeated_rows")
            faults += _repeated(counts)
        if watch_nulls:
            faults += _nulls(timeline, counts)
    if over_time is not None and "row_count" in over_time:
        series = timeline.series(over_time, design)
        _weigh(faults, series, timeline, design, measured, filtered)
        if "high" in over_time:
            made.append("single_row")
            faults += _single_row(over_time, series, timeline, design, faults)
    rows = [
        {"passed": False, "period": PERIODS[timeline.side[f.at]], "bucket": timeline.starts[f.at]}
        | asdict(f)
        for f in faults
    ]
    clean = [check for check in CHECKS if check in made and all(f.check != check for f in faults)]
    rows += [{"check": check, "passed": True} for check in clean or ["comparable"] * (not rows)]
    columns = ["check", "passed", "period", "bucket", "column", "found", "usual", "effect"]
    types = {"period": "str", "column": "str", "bucket": "datetime64[us]"}
    return pd.DataFrame(rows, columns=columns).astype(
        types | dict.fromkeys(columns[-3:], "float64")
    )


def _missing(timeline: Timeline, rows: Floats, paired: bool) -> Iterator[Fault]:
    usual = np.zeros(len(rows))
    for season in np.unique(timeline.season):
        alike = timeline.season == season
        # The lower middle value: a weekday that is empty half the time is not missing.
        usual[alike] = np.quantile(
            rows[alike], 0.5, method="lower" if alike.sum() > 2 else "higher"
        )
    empty = (rows == 0) & (usual >= (1 if paired else USUAL_ROWS))
    # Gaps all over both periods are how this table is.
    habitual = all(empty[timeline.side == side].mean() > 0.1 for side in (0, 1))
    for at in [] if habitual else np.flatnonzero(empty):
        yield Fault("missing_rows", int(at), 0, usual[at])


def _repeated(counts: pd.DataFrame) -> Iterator[Fault]:
    rows, distinct = counts["row_count"].to_numpy(), counts["distinct_rows"].to_numpy()
    present = rows > 0
    repeats = divide(rows - distinct, rows)
    even = divide(counts["paired_rows"].to_numpy(), distinct)
    if np.quantile(repeats[present], 0.25) < 0.02:
        usual = np.quantile(repeats[present], 0.25)
        doubled, proper = (repeats > 0.1 + 5 * usual) & (rows - distinct >= 3), distinct
    else:
        # Rows repeat by nature here, so only a day on which every row is even gives it away.
        swollen = rows > 1.5 * np.median(rows[present])
        chance = max(float(np.median(even[present])), 0.5) ** distinct
        doubled, proper = (even == 1) & swollen & (chance < 0.07), rows / 2
    for at in np.flatnonzero(doubled):
        yield Fault("repeated_rows", int(at), rows[at], proper[at])


def _nulls(timeline: Timeline, counts: pd.DataFrame) -> Iterator[Fault]:
    rows = counts["row_count"].to_numpy()
    for name in (name for name in counts if str(name).endswith(NULLS_SUFFIX)):
        shares = divide(counts[name].to_numpy(), rows, np.nan)
        nulls = counts[name].to_numpy()
        calm = min(
            _usual_share(nulls[timeline.side == s], rows[timeline.side == s]) for s in (0, 1)
        )
        chance = bdtrc(nulls - 1, rows.astype(int), max(calm, 0.01))
        high = (shares > calm + 0.1) & (chance < 1e-6)
        # A column that is often null has bad days of its own, unless they last or are total.
        if calm >= 0.001 and _longest_run(high) < 4:
            high &= shares >= 0.9
        if high.any() and _replaced(rows, rows - nulls, high):
            for at in np.flatnonzero(high):
                yield Fault(
                    "null_values", int(at), shares[at], calm, str(name).removesuffix(NULLS_SUFFIX)
                )


def _usual_share(nulls: Floats, rows: Floats) -> float:
    """The typical day's share where days are large enough to have one; else the period's."""
    if np.median(rows) >= 2 * USUAL_ROWS:
        return float(np.median(nulls[rows > 0] / rows[rows > 0]))
    return float(divide(nulls.sum(), rows.sum(), 1))


def _replaced(rows: Floats, filled: Floats, high: Mask) -> bool:
    """Whether nulls took the place of values, as against arriving as extra rows."""
    normal = ~high & (rows > 0)
    lost = filled[normal].mean() - filled[high].mean() if normal.any() else np.inf
    return bool(lost >= 0.5 * (rows - filled)[high].mean() or filled[high].sum() == 0)


def _longest_run(flags: Mask) -> int:
    edges = np.flatnonzero(np.diff(np.r_[0, flags, 0]))
    return int(np.max(edges[1::2] - edges[::2], initial=0))


def _weigh(
    faults: list[Fault],
    series: Floats,
    timeline: Timeline,
    design: Design,
    measured: Collection[str],
    filtered: Collection[str],
) -> None:
    """Mend `series` fault by fault, and note what each mending does to the change."""
    clean = np.ones(len(timeline), dtype=bool)
    clean[[fault.at for fault in faults if _spoils(fault, {*measured, *filtered})]] = False
    mended = set()
    for fault in faults:
        if not _spoils(fault, {*measured, *filtered}) or fault.at in mended:
            continue
        mended.add(fault.at)
        before = _change(series, timeline, design)
        same_side = clean & (timeline.side == timeline.side[fault.at])
        alike = same_side & (timeline.season == timeline.season[fault.at])
        models = next((m for m in (alike, same_side, clean) if m.any()), None)
        if fault.check == "repeated_rows":
            series[:, fault.at] *= fault.usual / fault.found
        elif fault.check == "null_values" and design.total and fault.found < 0.8:
            series[TOTAL, fault.at] *= (1 - fault.usual) / (1 - fault.found)
        elif models is not None and (design.total or fault.check == "null_values"):
            series[:, fault.at] = series[:, models].mean(axis=1)
        fault.effect = float(np.nan_to_num(before - _change(series, timeline, design)))


def _spoils(fault: Fault, used: Collection[str]) -> bool:
    return fault.column is None or fault.column.lower() in used


def _change(series: Floats, timeline: Timeline, design: Design) -> float:
    times = np.bincount(timeline.side, series[ROWS] > 0) if design.averaged else 1
    before, after = divide(design.value(timeline.sides(series)), times)
    return float(after - before)


def _single_row(
    over_time: pd.DataFrame, series: Floats, timeline: Timeline, design: Design, faults: list[Fault]
) -> Iterator[Fault]:
    """Up to three rows that dwarf all others and carry the change."""
    extremes = over_time[["low", "high"]].astype(float).fillna(0).to_numpy()
    amounts = extremes[np.arange(len(extremes)), np.abs(extremes).argmax(axis=1)]
    places = timeline.place(over_time)
    order = np.argsort(-np.abs(amounts))
    change = _change(series, timeline, design)
    series, taken = series.copy(), []
    for count, which in enumerate(order[:3], start=1):
        amount, at = amounts[which], places[which]
        if any(fault.at == at and fault.effect for fault in faults):
            return
        before = _change(series, timeline, design)
        series[:, at] -= [1, amount, 1, amount**2, amount, 1]
        taken.append(
            Fault("single_row", at, amount, 0, effect=before - _change(series, timeline, design))
        )
        sides = timeline.sides(series)
        if sides[ROWS].min() < 5 or count >= len(order):
            return
        spread = sides[SQUARES] if design.total and not design.paired else residual_squares(sides)
        error = np.sqrt(np.sum(spread if design.total else divide(spread, sides[WEIGHT] ** 2)))
        effect = sum(fault.effect for fault in taken)
        runner_up = abs(amounts[order[count]])
        carries = divide(effect, change) >= ROW_SHARE and abs(amount) >= 5 * runner_up
        if carries and (abs(effect) >= ROW_ERRORS * error or abs(amount) >= 20 * runner_up):
            for fault in taken:
                fault.usual = runner_up
            yield from taken
            return
