"""Relays: an account receives a sum, and sends much the same sum on.

A relay's evidence is a log likelihood ratio. Above the line, delay and cut are each spread evenly
on a log scale. Below it, the account pays as it does at other times.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from agentgraph_lab.analysis.funds.book import PADDING, Book, Lookup

# As differences of logs: the cut that counts as none, the largest cut, and the largest top-up.
NO_CUT, MOST_CUT, MOST_ADDED = 0.005, 0.25, 0.05
# How many of an account's next payments, and of its nearest in amount, are tried.
NEXT_IN_TIME, NEAREST_IN_AMOUNT = 12, 2
# No amount is taken to be matched to the cent by fewer payments than this share.
LEAST_EQUAL = 1e-4
WEAKEST = -2.0
MOST_ONWARD = 3


@dataclass(frozen=True)
class Relays:
    """Rows of the book, in order of `into`."""

    into: np.ndarray
    onward: np.ndarray
    evidence: np.ndarray


def relays_among(book: Book, rows: np.ndarray) -> Relays:
    if not len(rows):
        return Relays(rows, rows, np.empty(0))
    senders = book.sender[rows]
    by_size, by_each = (Lookup(rows, senders, values[rows]) for values in (book.size, book.each))
    into, onward = _pairs(book, rows, by_size, by_each)
    account = book.receiver[into]
    sent = book.tally(senders)[account]

    pace, size = book.pace, book.size[onward]
    delay = np.maximum(book.first[onward] - book.last[into], 0) + pace.instant
    timing = book.time_share(book.last[into], delay) * np.log1p(_patience(book) / pace.instant)
    cut = book.size[into] - size
    miss = np.where(cut < 0, -3 * cut, cut) + NO_CUT
    own = by_size.count(account, size - 0.5, size + 0.5) - 1
    usual = sent * np.maximum(book.density(size, 0.5), book.density(size, miss))
    near = np.maximum(own, usual) * miss * np.log(MOST_CUT / NO_CUT)
    in_order = _in_order(book, into, onward)
    odds = np.where(in_order & _near(cut), 1 / (near * timing), 0)

    # The very same amount is telling in any order: an account can pay first and be made good later.
    each = book.each[onward]
    twins = by_each.count(account, each, each) - 1
    equal = twins + sent * np.maximum(_share_equal(book, rows, each), LEAST_EQUAL)
    same = 0.25 / equal * np.where(in_order, np.maximum(1 / timing, 1), 1)
    odds = np.maximum(odds, np.where(book.each[into] == each, same, 0))

    evidence = np.log(np.maximum(odds, 1e-9))
    order = np.lexsort((-evidence, into))
    order = order[evidence[order] > WEAKEST]
    place = np.arange(len(order)) - np.searchsorted(into[order], into[order])
    order = order[place < MOST_ONWARD]
    return Relays(into[order], onward[order], evidence[order])


def _pairs(
    book: Book, rows: np.ndarray, by_size: Lookup, by_each: Lookup
) -> tuple[np.ndarray, np.ndarray]:
    """A bounded number for each payment, so that a hub costs no more than its own payments."""
    by_time = Lookup(rows, book.sender[rows], book.first[rows])
    rows = rows[np.argsort(book.receiver[rows], kind="stable")]
    rows = rows[book.seen[book.receiver[rows]]]
    rows = rows[book.tally(by_time.groups)[book.receiver[rows]] > 0]
    account = book.receiver[rows]
    around = range(-NEAREST_IN_AMOUNT, NEAREST_IN_AMOUNT)
    found = [np.empty(0, np.int64)]
    for lookup, values, offsets in (
        (by_time, book.first, range(NEXT_IN_TIME)),
        (by_size, book.size, around),
        (by_each, book.each, range(NEAREST_IN_AMOUNT)),
    ):
        start = lookup.start(account, values[rows])
        for offset in offsets:
            at = np.clip(start + offset, 0, len(lookup.rows) - 1)
            own = lookup.groups[at] == account
            into, onward = rows[own], lookup.rows[at[own]]
            fits = _near(book.size[into] - book.size[onward]) & _in_order(book, into, onward)
            fits |= book.each[into] == book.each[onward]
            # Money that goes straight back is a refund or a loan.
            fits &= book.sender[into] != book.receiver[onward]
            found.append(into[fits] * len(book) + onward[fits])
    return np.divmod(np.unique(np.concatenate(found)), len(book))


def _patience(book: Book) -> float:
    return max(3 * book.pace.brief, 2 * book.pace.tick)


def _in_order(book: Book, into: np.ndarray, onward: np.ndarray) -> np.ndarray:
    """A tie counts: times are often only as fine as a day."""
    began = book.first[onward] >= book.first[into]
    return np.asarray(began & (book.first[onward] - book.last[into] <= _patience(book)))


def _near(cut: np.ndarray) -> np.ndarray:
    return (cut <= MOST_CUT) & (cut >= -MOST_ADDED)


def _share_equal(book: Book, rows: np.ndarray, each: np.ndarray) -> np.ndarray:
    """How common these very amounts are, as round ones and prices will be."""
    users = pd.DataFrame({"sender": book.sender[rows], "each": book.each[rows]}).drop_duplicates()
    counts = users["each"].value_counts().reindex(each, fill_value=0).to_numpy()
    return np.asarray(np.maximum(counts - 2, 0) / (len(users) + PADDING))
