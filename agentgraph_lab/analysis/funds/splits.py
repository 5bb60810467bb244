"""Structuring: one sum sent as several like transfers, alone or by several accounts to one."""

from collections.abc import Iterator

import numpy as np

from agentgraph_lab.analysis.funds.book import PADDING, Book, Shape

FEWEST_PARTS = 3
# An account, or the data, with more split payments than this may simply work that way.
FEW_OF_AN_ACCOUNT, FEW_IN_ALL = 6, 12
COMMON = 0.01
# As differences of logs.
TIGHT, SAME_SCHEME = 0.25, 0.35


def splitting(book: Book) -> np.ndarray:
    """For each payment, the evidence in its having come in parts."""
    extra = np.where(book.routine, 0, book.count - 1)
    fresh = ~book.routine
    chance = (extra.sum() - extra + COMMON * PADDING) / (book.count[fresh].sum() + PADDING)
    for account in (book.sender, book.receiver):
        habit = book.tally(account, book.count > 1) - FEW_OF_AN_ACCOUNT
        chance = np.maximum(
            chance, np.sqrt(np.maximum(habit, 0) / book.tally(account).clip(1))[account]
        )
    evidence = extra * (-np.log(chance) + (book.high - book.low <= TIGHT) * (1 - chance))
    as_many = len(extra) - np.searchsorted(np.sort(extra), extra)
    common = as_many - FEW_IN_ALL > COMMON * fresh.sum()
    return np.asarray(np.where(common, 0, evidence))


def structurings(book: Book, evidence: np.ndarray, least: float) -> Iterator[Shape]:
    for row in np.flatnonzero((book.count >= FEWEST_PARTS) & (evidence >= max(least, 1))):
        yield Shape("structuring", (int(row),), float(evidence[row]), _is_telling(book, [int(row)]))


def split_fans(book: Book, evidence: np.ndarray, least: float) -> Iterator[Shape]:
    """Split payments of like amounts that meet in one account, however far apart in time."""
    split = np.flatnonzero(evidence > 0)
    for inward in (True, False):
        hub, other = book.sides(inward)
        worth = book.tally(hub[split], evidence[split])
        for account in np.flatnonzero((worth >= max(least, 1)) & book.seen):
            rows = book.by_time[inward].between(int(account))
            anchor = rows[np.argmax(evidence[rows])]
            parts = rows[evidence[rows] > 0]
            parts = parts[np.abs(book.each[parts] - book.each[anchor]) <= SAME_SCHEME]
            low, high = book.low[parts].min(), book.high[parts].max()
            slack = (high - low) / 2 + 1e-6
            like = rows[(book.each[rows] >= low - slack) & (book.each[rows] <= high + slack)]
            # Whole payments of that size belong too, unless they are the account's daily business.
            legs = like if len(like) <= 2 * len(parts) + 1 else parts
            # Among a busy account's payments, some come in parts by chance.
            choice = np.log(len(rows) / np.arange(2, len(parts) + 1)).sum()
            total = float(evidence[parts].sum() - choice)
            if len(set(other[legs])) >= 3 and total >= least:
                motif = "fan_in" if inward else "fan_out"
                yield Shape(motif, tuple(legs.tolist()), total, _is_telling(book, parts.tolist()))


def _is_telling(book: Book, rows: list[int]) -> bool:
    """Small sums on several days are lunches. Small sums from many people are top-ups."""
    if np.median(book.total[rows]) >= book.material:
        return True
    accounts = np.concatenate([book.sender[rows], book.receiver[rows]])
    at_once = book.last[rows] - book.first[rows] <= book.pace.instant
    return bool(at_once.all() and (book.seen & (book.split <= FEW_OF_AN_ACCOUNT))[accounts].all())
