"""Fan-in and fan-out: a burst of payments between one account and many new counterparties."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from agentgraph_lab.analysis.funds.book import PADDING, Book, Lookup, Shape

FEWEST = 4
# Ranges of log amount, and stretches of time as multiples of what is brief.
BANDS, WINDOWS = (0.15, 0.6, 2.0), (1 / 16, 1 / 4, 1, 3)
# The price of trying all those.
SEARCH_COST = 2.0
PASSED_ON = 2.0
# An account with no history is taken to have had this many payments.
UNSEEN = 3
# What other accounts do counts as this many of an account's own payments.
PEERS = 20
MOST_HUBS, CROWDED = 3_000, 500
TIGHT = 0.25
# So many times an account's usual payment is large, whatever others pay.
OUT_OF_CHARACTER = 5


def fans(book: Book, least: float) -> Iterator[Shape]:
    for inward in (True, False):
        hub, other = book.sides(inward)
        rows = np.flatnonzero(~book.known & ~book.routine & book.seen[hub])
        rows = rows[book.tally(hub[rows])[hub[rows]] >= FEWEST]
        if not len(rows):
            continue
        for evidence, core in _bursts(book, rows, inward, least - PASSED_ON):
            legs = _whole(book, core, inward)
            if len(set(other[legs])) < FEWEST:
                continue
            ends, matched = _other_side(book, legs, inward)
            evidence += PASSED_ON * matched
            if evidence >= least:
                telling = _is_telling(book, legs, inward, matched)
                motif = "fan_in" if inward else "fan_out"
                yield Shape(motif, tuple(legs.tolist()), evidence, telling, ends)


def _bursts(
    book: Book, rows: np.ndarray, inward: bool, least: float
) -> list[tuple[float, np.ndarray]]:
    """Each account's most surprising box of time and amount.

    The count in a box is taken to be geometric, not Poisson: busy accounts have busy days.
    """
    hub, pace = book.sides(inward)[0], book.pace
    activity, likeness = book.tally(hub[rows]), _likeness(book, inward)
    by_size = Lookup(rows, hub[rows], book.size[rows])
    best: dict[int, tuple[float, np.ndarray]] = {}
    for band, shift in product(BANDS, (0, 0.5)):
        # Bands hang on the data's own scale, so the unit of money does not matter.
        cell = np.floor((book.size - book.large) / band + shift + 1e-6).astype(np.int64)
        lowest = cell.min()
        _, box, held = np.unique(
            hub * (np.ptp(cell) + 1) + cell - lowest, return_inverse=True, return_counts=True
        )
        enough = rows[held[box[rows]] >= FEWEST - 1]
        lookup = Lookup(enough, box[enough], book.first[enough])
        middles = book.large + (np.arange(lowest, cell.max() + 1) + 0.5 - shift) * band
        shares = np.minimum(book.density(middles, band / 2) * band * likeness[band], 1)
        # A crowded box changes little from one payment to the next.
        stride = held[lookup.groups] // CROWDED + 1
        tried = np.flatnonzero(np.arange(len(stride)) % stride == 0)
        for window in {max(share * pace.brief, pace.tick) for share in WINDOWS}:
            counts = (
                lookup.end(lookup.groups[tried], book.first[lookup.rows[tried]] + window) - tried
            )
            starts, count = tried[counts >= FEWEST - 1], counts[counts >= FEWEST - 1]
            row = lookup.rows[starts]
            time = book.time_share(book.first[row], window + pace.tick)
            own = (held[box[row]] - count) / np.maximum(1 - time, 0.1)
            share = shares[cell[row] - lowest]
            others = activity[hub[row]] - count
            # A long history with no such large sums says more than the other accounts do.
            as_large = by_size.count(hub[row], book.size[row] - 1, book.size[row] + np.inf) - count
            new = (book.size[row] > book.large) & (as_large <= FEWEST)
            trust = np.where(new, PEERS / (PEERS + others), 1)
            expected = time * np.maximum(own, (others + UNSEEN) * share * trust)
            evidence = (count - 1) * np.log1p(1 / expected) - SEARCH_COST
            order = np.flatnonzero(evidence >= least)
            order = order[np.argsort(-evidence[order], kind="stable")]
            for at in order[np.unique(hub[row[order]], return_index=True)[1]]:
                if evidence[at] > best.get(hub[row[at]], (-np.inf,))[0]:
                    core = lookup.rows[starts[at] : starts[at] + count[at]].copy()
                    best[hub[row[at]]] = float(evidence[at]), core
    return sorted(best.values(), key=lambda burst: -burst[0])[:MOST_HUBS]


def _likeness(book: Book, inward: bool) -> dict[float, float]:
    """For each band, how much more alike one account's amounts are than any two, typically."""
    rows, hub = book.by_time[inward].rows, book.by_time[inward].groups
    same = np.flatnonzero(np.diff(hub) == 0)
    weights, gaps = 1 / book.tally(hub)[hub[same]], np.abs(np.diff(book.size[rows]))[same]
    weights /= weights.sum() + PADDING / 10
    return {
        band: max(float(weights[gaps <= band / 2].sum()) / min(book.crowding * band, 1), 1)
        for band in BANDS
    }


def _whole(book: Book, core: np.ndarray, inward: bool) -> np.ndarray:
    """A box cuts a burst at arbitrary edges. This gives the burst its own."""
    account, legs = int(book.sides(inward)[0][core[0]]), core
    for _ in range(3):
        sizes, start, end = book.size[legs], book.first[legs].min(), book.first[legs].max()
        middle = np.median(sizes)
        reach = max(6 * np.median(np.abs(sizes - middle)), TIGHT)
        slack = max(3 * (end - start) / len(legs), book.pace.instant)
        rows = book.by_time[inward].between(account, start - slack, end + slack)
        legs = rows[(np.abs(book.size[rows] - middle) <= min(reach, 1.5)) & ~book.known[rows]]
        if not len(legs):
            return core
    return legs


def _other_side(book: Book, legs: np.ndarray, inward: bool) -> tuple[tuple[int, ...], bool]:
    """The one payment that carries the fan's total, and whether one or several do."""
    account, total = int(book.sides(inward)[0][legs[0]]), book.total[legs].sum()
    start, end, wait = book.first[legs].min(), book.last[legs].max(), 2 * book.pace.brief
    rows = book.by_time[not inward].between(
        account, start - wait * (not inward), end + wait * inward
    )
    rows = rows[book.total[rows] >= book.total[legs].min() / 2]

    def carries(amount: np.ndarray) -> np.ndarray:
        kept = amount / total if inward else total / amount
        return np.asarray((kept >= 0.75) & (kept <= 1.1))

    if len(single := rows[carries(book.total[rows])]):
        return (int(single[np.argmin(np.abs(book.total[single] - total))]),), True
    return (), bool(len(rows) and carries(book.total[rows].sum()))


def _is_telling(book: Book, legs: np.ndarray, inward: bool, matched: bool) -> bool:
    """Whip-rounds, wedding gifts and ticket sales are bursts too, and so is a lone pay day."""
    sizes = book.size[legs]
    if book.total[legs].sum() < book.material:
        return False
    # People who chip in send round or equal sums. Parts of one sum are close, but not the same.
    varied = len(set(sizes)) > len(sizes) / 2
    shaved = varied and np.ptp(sizes) <= TIGHT
    least = book.large if varied else np.log(book.material)
    account = int(book.sides(inward)[0][legs[0]])
    own = np.setdiff1d(
        np.concatenate([side.between(account) for side in book.by_time.values()]), legs
    )
    if varied and len(own) >= FEWEST:
        least = min(least, np.median(book.size[own]) + np.log(OUT_OF_CHARACTER))
    large = np.median(sizes) > least or len(book) < PADDING / 4
    if not inward and not book.pace.sees_months:
        return bool(shaved or (large and (matched or np.ptp(sizes) <= TIGHT)))
    return bool(shaved or large)
