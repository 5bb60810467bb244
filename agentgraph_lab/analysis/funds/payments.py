"""From transfers to payments, and which of those are routine.

A transfer has a `sender`, `receiver`, `amount`, `time` and `currency`. A payment is one transfer,
or several of like amount between the same two accounts in quick succession.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

DAY = 86_400.0
# Amounts on one pair of accounts are alike until there is a gap of this factor between them.
ALIKE = 1.6
# A few rows say little about how long things take, so their span is stretched.
FEW_ROWS = 30
BATCH = 5
TRANSFER = ["sender", "receiver", "amount", "time", "currency"]


def ticks(times: "pd.Series") -> np.ndarray:
    """Seconds for timestamps, and steps as they are."""
    if pd.api.types.is_datetime64_any_dtype(times):
        return times.to_numpy("datetime64[us]").astype(np.int64) / 1e6
    return times.to_numpy(float)


@dataclass(frozen=True)
class Pace:
    """What counts as quick and as lasting in this data. `tick` is the finest gap in its times."""

    span: float
    tick: float
    dated: bool

    @classmethod
    def of(cls, times: "pd.Series") -> "Pace":
        values = ticks(times)
        gaps = np.diff(np.unique(values))
        tick = float(gaps.min()) if len(gaps) else 1.0
        dated = pd.api.types.is_datetime64_any_dtype(times)
        # One stray date must not make everything else look quick.
        start, end = np.quantile(values, [0.005, 0.995], method="nearest")
        tick = min(tick, DAY if dated else 1.0)
        return cls(max(float(end - start), tick) * (1 + FEW_ROWS / len(values)), tick, dated)

    @property
    def brief(self) -> float:
        """Under a week, so that weekly payments stay apart."""
        return min(self.span / 15, 5 * DAY if self.dated else np.inf)

    @property
    def instant(self) -> float:
        return max(self.tick, self.brief / 20)

    @property
    def lasting(self) -> float:
        return min(self.span / 3, 56 * DAY if self.dated else np.inf)

    @property
    def stay(self) -> float:
        """Money that rests in an account for longer has become that account's own."""
        return 56 * DAY if self.dated else max(self.span / 3, self.tick)

    @property
    def sees_months(self) -> bool:
        """Whether something monthly would have come round twice."""
        return not self.dated or self.span >= 60 * DAY


def all_debits(transfers: pd.DataFrame) -> bool:
    """Some ledgers write every payment with a minus sign."""
    amounts = transfers["amount"].astype(float)
    return bool((amounts < 0).any() and not (amounts > 0).any())


def usable(transfers: pd.DataFrame) -> pd.DataFrame:
    """Those that move a known, positive amount between two accounts at a known time."""
    rows = transfers.dropna(subset=["sender", "receiver", "amount", "time"])
    amounts = rows["amount"].astype(float)
    if all_debits(transfers):
        amounts = -amounts
    keep = (amounts > 0) & np.isfinite(amounts) & (rows["sender"] != rows["receiver"])
    currency = rows["currency"].astype("str").fillna("") if "currency" in rows else ""
    return rows.assign(amount=amounts, currency=currency).loc[keep, TRANSFER].reset_index(drop=True)


def payments_of(transfers: pd.DataFrame) -> pd.DataFrame:
    """`known` marks two accounts that deal regularly, and `routine` what is usual between them."""
    pace, time = Pace.of(transfers["time"]), ticks(transfers["time"])
    amount = transfers["amount"].to_numpy(float)
    pair = transfers.groupby(["sender", "receiver", "currency"]).ngroup().to_numpy()

    order = np.lexsort((amount, pair))
    series = np.empty(len(order), np.int64)
    series[order] = _numbered(pair[order], np.diff(np.log(amount[order])) > np.log(ALIKE))
    order = np.lexsort((amount, time, series))
    pair, series, time, amount = pair[order], series[order], time[order], amount[order]
    starts = _starts(_numbered(series, np.diff(time) > pace.brief))
    ends = np.append(starts[1:], len(order)) - 1

    found: pd.DataFrame = transfers.iloc[order[starts]].reset_index(drop=True)
    found = found[["sender", "receiver", "currency"]].assign(
        first=found["time"],
        last=transfers["time"].iloc[order[ends]].reset_index(drop=True),
        transfers=ends - starts + 1,
        total=np.add.reduceat(amount, starts).round(8),
        smallest=np.minimum.reduceat(amount, starts),
        largest=np.maximum.reduceat(amount, starts),
    )
    recurs = _recurs(found, series[starts], pace)
    usual = np.zeros(pair.max() + 1)
    np.maximum.at(usual, pair[starts], np.where(recurs, found["largest"], 0))
    lesser = (found["largest"] <= usual[pair[starts]]) & (found["transfers"] < 3)
    routine = recurs | lesser | _in_a_batch(found, recurs, pace)
    return found.assign(known=usual[pair[starts]] > 0, routine=routine)


def _in_a_batch(payments: pd.DataFrame, recurs: np.ndarray, pace: Pace) -> "pd.Series":
    """A first salary goes out with everyone else's."""
    moment = ticks(payments["first"]) // pace.instant
    batch = payments["total"].where(recurs).groupby([payments["sender"], pd.Series(moment)])
    usual = (payments["total"] <= 1.5 * batch.transform("max")) & (payments["transfers"] == 1)
    return usual & (batch.transform("count") >= BATCH)


def _recurs(payments: pd.DataFrame, series: np.ndarray, pace: Pace) -> np.ndarray:
    """Like amounts three times over a long stretch, or nearly the same amount a month apart."""
    starts = _starts(series)

    def over(reduce: np.ufunc, values: "np.ndarray | pd.Series") -> np.ndarray:
        return np.asarray(reduce.reduceat(np.asarray(values), starts))

    length = over(np.maximum, ticks(payments["last"])) - over(np.minimum, ticks(payments["first"]))
    count = over(np.add, payments["transfers"])
    occasions = np.diff(np.append(starts, len(series)))
    # One burst and one stray transfer long after it are no habit.
    spread_out = (occasions >= 3) | (over(np.maximum, _lengths(payments)) >= pace.lasting / 2)
    steady = over(np.maximum, payments["total"]) <= 1.1 * over(np.minimum, payments["total"])
    month = min(pace.lasting, 27 * DAY if pace.dated else np.inf)
    often = (count >= 3) & spread_out & (length >= pace.lasting)
    return np.repeat(often | ((occasions >= 2) & steady & (length >= month)), occasions)


def _lengths(payments: pd.DataFrame) -> np.ndarray:
    return np.asarray(ticks(payments["last"]) - ticks(payments["first"]))


def _numbered(groups: np.ndarray, breaks: np.ndarray) -> np.ndarray:
    """A number for each stretch of sorted rows that has one group and no break."""
    return np.concatenate([[0], np.cumsum((np.diff(groups) != 0) | breaks)])


def _starts(numbers: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(numbers, prepend=-1))
