"""Which buckets of a series can be compared, and what each would hold at the usual length."""

import numpy as np
import pandas as pd

# With fewer rows than this on a usual day, a day with none is chance and not a gap.
_DENSE = 8
# The share of its days that a bucket needs: a total is scaled up, an average needs no scaling.
_ENOUGH = {True: 0.9, False: 0.5}
_SLOT = {"minute": "1min", "hour": "1h", "day": "1D"}


def slot_states(
    coverage: pd.DataFrame | None, slots: pd.DatetimeIndex, unit: str, listed: bool
) -> "pd.Series[str]":
    """For each day, or each shorter `unit`: "open", "closed" as usual, a "gap", or "unfinished".

    `coverage` counts the whole table's rows. With `listed`, only the slots that it lists count.
    """
    states = pd.Series("open", slots)
    if coverage is None:
        return states
    found = coverage.set_index(pd.DatetimeIndex(coverage["bucket"]))
    rows = found["row_count"].reindex(slots, fill_value=0)
    like = {"day": slots.day_of_week, "hour": slots.hour}.get(unit, np.zeros(len(slots)))
    alike = rows.groupby(np.asarray(like))
    typical = found["row_count"].median()
    # A table of one row a day is as regular as a busy one.
    regular = typical >= _DENSE or (found["row_count"] == typical).mean() > 0.95
    never = (alike.transform("sum") == 0) & (alike.transform("size") >= 2)
    usual = rows.where(rows > 0).groupby(np.asarray(like)).transform("median")
    steady = regular and (rows[~never] > 0).mean() > 0.7
    states[(rows == 0) & (listed | (usual >= _DENSE) | (steady & (usual >= typical)))] = "gap"
    states[never & (listed or regular or rows.sum() >= 10 * _DENSE)] = "closed"
    if unit in _SLOT and typical >= 3 and len(found) > 2:
        length = pd.Timedelta(_SLOT[unit])
        for name, edge, sign in (("earliest", 0, -1), ("latest", -1, 1)):
            reach = sign * np.asarray(
                (pd.DatetimeIndex(found[name]) - pd.DatetimeIndex(found.index)) / length
            )
            short = reach[edge] < np.quantile(np.delete(reach, edge), 0.05) - 0.1
            if short and found.index[edge] == slots[edge]:
                states.iloc[edge] = "unfinished"
    return states


def calendar(
    starts: pd.DatetimeIndex, every_slot: pd.DatetimeIndex, states: "pd.Series[str]", total: bool
) -> pd.DataFrame:
    """Each bucket's `status`, and the `scale` that brings its total to the usual length.

    `every_slot` covers the buckets whole, while `states` stops where the data or the period does.
    """
    state = states.reindex(every_slot, fill_value="unfinished")
    closed = states.index[states == "closed"]
    if len(every_slot) > len(starts):
        weekdays = pd.DatetimeIndex(closed).day_of_week
        state[(state == "unfinished") & every_slot.day_of_week.isin(weekdays)] = "closed"
    bucket = starts.searchsorted(every_slot, side="right") - 1
    held = {
        name: np.bincount(bucket, state == name, len(starts))
        for name in ("open", "gap", "unfinished")
    }
    due = sum(held.values(), np.zeros(len(starts)))
    status = np.select(
        [due == 0, held["open"] >= _ENOUGH[total] * due, held["unfinished"] > held["gap"]],
        ["closed", "used", "incomplete"],
        "gap",
    )
    usual = due[status == "used"].mean() if (status == "used").any() else 1
    return pd.DataFrame({"status": status, "scale": usual / np.maximum(held["open"], 1)}, starts)


def laid_out(
    measured: pd.DataFrame, buckets: pd.DataFrame, empty_is_zero: bool, scaled: bool
) -> pd.DataFrame:
    """A row for every bucket. `adjusted` is what the statistics use, and `weight` how far."""
    found = measured.set_index(pd.DatetimeIndex(measured["bucket"]))[["value", "row_count"]]
    found = found.astype(float).reindex(buckets.index)
    status, rows = buckets["status"].copy(), found["row_count"].fillna(0)
    value = found["value"].where(np.isfinite(found["value"]))
    if empty_is_zero:
        value = value.mask((rows == 0) & status.isin(["used", "closed"]), 0)
    status[(status == "used") & value.isna()] = "empty"
    adjusted = (value * buckets["scale"] if scaled else value).where(status == "used")
    # An average of few rows is noisier than the others.
    typical = rows[rows > 0].median()
    weight = 1.0 if empty_is_zero or scaled else (rows / typical).clip(upper=1)
    columns = {"value": value, "row_count": rows.astype(int), "status": status}
    frame = pd.DataFrame({**columns, "adjusted": adjusted, "weight": weight})
    return frame.rename_axis("bucket").reset_index()
