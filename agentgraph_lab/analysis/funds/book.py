"""Payments in one currency as arrays, with how often chance alone gives an amount or a time."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from agentgraph_lab.analysis.funds.payments import Pace, ticks

# Shares are taken as if the data had this many more payments, all unlike the one in question.
PADDING = 200
# However rare a large amount is, a range of one in log amount is given this share of payments.
RAREST = 0.01


@dataclass(frozen=True)
class Shape:
    """`legs` are rows of the book. `evidence` is the log of the odds against chance.

    A shape that is not `telling` has an everyday explanation, however unlikely it is by chance.
    `ends` are further legs: what funded a fan, or where its total went next.
    """

    motif: str
    legs: tuple[int, ...]
    evidence: float
    telling: bool = True
    ends: tuple[int, ...] = ()


class Lookup:
    """Rows in order of a group and a value, for many range searches at once."""

    def __init__(self, rows: np.ndarray, groups: np.ndarray, values: np.ndarray) -> None:
        self._low = values.min() if len(rows) else 0.0
        self._width = (np.ptp(values) if len(rows) else 0.0) or 1.0
        keys = self._key(groups, values)
        order = np.argsort(keys, kind="stable")
        self.rows, self.groups, self._keys = rows[order], groups[order], keys[order]

    def _key(self, groups: np.ndarray | int, values: np.ndarray | float) -> np.ndarray:
        return np.asarray(2.0 * groups + np.clip((values - self._low) / self._width, -0.25, 1.25))

    def start(self, groups: np.ndarray | int, low: np.ndarray | float) -> np.ndarray:
        return np.searchsorted(self._keys, self._key(groups, low), "left")

    def end(self, groups: np.ndarray | int, high: np.ndarray | float) -> np.ndarray:
        return np.searchsorted(self._keys, self._key(groups, high), "right")

    def count(self, groups: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        return np.asarray(self.end(groups, high) - self.start(groups, low))

    def between(self, group: int, low: float = -np.inf, high: float = np.inf) -> np.ndarray:
        return self.rows[int(self.start(group, low)) : int(self.end(group, high))]


class Book:
    """Accounts are numbers here. `size` is the log of a total, and `each` that of one transfer."""

    def __init__(self, payments: pd.DataFrame, seen: Collection[str] | None = None) -> None:
        codes, self.accounts = pd.factorize(pd.concat([payments["sender"], payments["receiver"]]))
        self.sender, self.receiver = np.split(codes, 2)
        # Nothing is unusual for an account whose other payments are not here.
        self.seen = np.full(len(self.accounts), True) if seen is None else self.accounts.isin(seen)
        self.first, self.last = ticks(payments["first"]), ticks(payments["last"])
        self.pace = Pace.of(
            pd.concat([payments["first"], payments["last"][self.last > self.first]])
        )
        self.count, self.total = payments["transfers"].to_numpy(), payments["total"].to_numpy()
        self.size, self.each = np.log(self.total), np.log(self.total / self.count).round(9)
        self.low = np.log(payments["smallest"].to_numpy())
        self.high = np.log(payments["largest"].to_numpy())
        self.routine, self.known = payments["routine"].to_numpy(), payments["known"].to_numpy()
        self.fresh = np.flatnonzero(~self.routine)
        self._times = np.sort(self.first)
        self._sizes = np.sort(self.size[self.fresh] if len(self.fresh) else self.size)

    def __len__(self) -> int:
        return len(self.total)

    def sides(self, inward: bool) -> tuple[np.ndarray, np.ndarray]:
        """The account in question, and the other one."""
        return (self.receiver, self.sender) if inward else (self.sender, self.receiver)

    def tally(self, accounts: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(accounts, weights, len(self.accounts))

    def time_share(self, start: np.ndarray, length: np.ndarray | float) -> np.ndarray:
        """The part of all activity that a stretch holds, so that a busy day is a long one."""
        held = _within(self._times, start, start + length) / (len(self) + 10 * PADDING)
        return np.asarray(np.clip(np.maximum(held, length / self.pace.span), 0, 1))

    def density(self, size: np.ndarray, reach: np.ndarray | float) -> np.ndarray:
        """The share of one-off payments near a size, for each unit of log amount.

        A large amount may count as rare. A small one never does: it is no more of a lead for that.
        """
        near = np.maximum(_within(self._sizes, size - reach, size + reach) - 2, 0)
        share = near / (len(self._sizes) + PADDING) / (2 * reach)
        return np.asarray(np.maximum(share, np.where(size > self.large, RAREST, self.crowding)))

    @cached_property
    def crowding(self) -> float:
        """The density around a typical payment."""
        sizes = self._sizes[:: max(len(self._sizes) // 5000, 1)]
        return float(
            _within(sizes, sizes - 0.5, sizes + 0.5).mean() / (len(sizes) + PADDING) + 0.02
        )

    @cached_property
    def large(self) -> float:
        """The size that only a quarter of one-off payments pass."""
        return float(np.quantile(self._sizes, 0.75))

    @cached_property
    def material(self) -> float:
        """A sum below this would draw no attention as one transfer, so it needs no hiding."""
        return float(np.exp(np.quantile(self.each, 0.9)))

    @cached_property
    def split(self) -> np.ndarray:
        """For each account, the payments that it sent in parts or, if more, received so."""
        parts = (self.count > 1) & ~self.routine
        return np.asarray(
            np.maximum(self.tally(self.sender, parts), self.tally(self.receiver, parts))
        )

    @cached_property
    def by_time(self) -> dict[bool, Lookup]:
        """One-off payments of each account, inward and outward."""
        rows = self.fresh
        return {
            way: Lookup(rows, self.sides(way)[0][rows], self.first[rows]) for way in (True, False)
        }


def _within(ordered: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return np.asarray(np.searchsorted(ordered, high, "right") - np.searchsorted(ordered, low))
