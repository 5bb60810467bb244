"""All shapes in a set of payments, each payment told once."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from agentgraph_lab.analysis.funds import routes, splits
from agentgraph_lab.analysis.funds.book import Book, Shape
from agentgraph_lab.analysis.funds.fans import fans
from agentgraph_lab.analysis.funds.relays import relays_among

# Where shapes share payments, the one that comes first here describes them.
MOTIFS = ("cycle", "scatter_gather", "fan_in", "fan_out", "pass_through", "structuring")
# The share of clean data sets in which chance may give a lead.
FALSE_ALARMS = 0.005
# A payment of the flagged account can have any place in a shape.
PLACES = 10
# Shapes that fall short by no more than this are kept as runners-up.
NEAR_MISS = 2.5
OVERLAP = 0.6
ADDED = {"row": int, "shape": int, "motif": str, "part": str, "score": float}
ADDED |= {"telling": bool, "lead": bool}


def shapes_in(
    payments: pd.DataFrame,
    around: Collection[str] = (),
    seen: Collection[str] | None = None,
    margin: float = NEAR_MISS,
) -> pd.DataFrame:
    """A row for each leg of each shape, best first; with `around`, of those accounts' shapes.

    `seen` holds the accounts whose payments are all here, if not all are. Shapes turn on those.

    `score` is the powers of ten by which a shape passes the bar, which rises with the number of
    payments searched. `part` is "end" for a fan's funding or onward payment.
    """
    found: list[tuple[Shape, np.ndarray]] = []
    for rows in payments.groupby("currency").indices.values():
        book = Book(payments.iloc[rows], seen)
        flagged = np.flatnonzero(book.accounts.isin(around))
        own = np.isin(book.sender, flagged) | np.isin(book.receiver, flagged)
        if around and not own.any():
            continue
        searched = min(PLACES * own.sum(), len(book)) if around else len(book.fresh)
        bar = float(np.log(max(searched, PLACES) / FALSE_ALARMS))
        shapes = [replace(s, evidence=s.evidence - bar) for s in _search(book, bar - margin)]
        shapes = [s for s in shapes if not around or own[[*s.legs, *s.ends]].any()]
        found += [(shape, np.asarray(rows)) for shape in _distinct(shapes, book)]
    found.sort(key=lambda pair: (not _is_lead(pair[0]), -round(pair[0].evidence, 6)))
    legs = [
        (rows[leg], number, s.motif, part, s.evidence / np.log(10), s.telling, _is_lead(s))
        for number, (s, rows) in enumerate(found, start=1)
        for part, held in (("leg", s.legs), ("end", s.ends))
        for leg in held
    ]
    table = pd.DataFrame(legs, columns=list(ADDED)).astype(ADDED)
    details = payments.iloc[table.pop("row")].drop(columns=["known", "routine"])
    return pd.concat([table.round({"score": 2}), details.reset_index(drop=True)], axis=1)


def _search(book: Book, least: float) -> Iterable[Shape]:
    splitting = splits.splitting(book)
    if len(book.fresh):
        relays = relays_among(book, book.fresh)
        yield from routes.paths(book, relays, splitting, least)
        yield from routes.scatter_gathers(book, relays, least)
        yield from fans(book, least)
        yield from splits.split_fans(book, splitting, least)
        yield from splits.structurings(book, splitting, least)
    if book.routine.any():
        # Habit explains a salary that moves on to savings, but not money that keeps coming back.
        relays = relays_among(book, np.flatnonzero(book.routine))
        yield from (s for s in routes.paths(book, relays, splitting, least) if s.motif == "cycle")


def _is_lead(shape: Shape) -> bool:
    return shape.telling and shape.evidence >= 0


def _distinct(shapes: list[Shape], book: Book) -> list[Shape]:
    """A shape whose payments are mostly told already is left out. A repeat joins the first."""
    kept: dict[tuple[str, frozenset[int]], Shape] = {}
    told: set[int] = set()
    for shape in sorted(
        shapes, key=lambda s: (not _is_lead(s), MOTIFS.index(s.motif), -s.evidence)
    ):
        legs = list(shape.legs)
        if len(told.intersection(legs)) >= (OVERLAP if len(legs) > 2 else 0.5) * len(legs):
            continue
        key = shape.motif, frozenset([*book.sender[legs], *book.receiver[legs]])
        if first := kept.get(key):
            shape = replace(first, legs=tuple(dict.fromkeys((*first.legs, *legs))))
        kept[key] = shape
        told.update(shape.legs, shape.ends)
    return list(kept.values())
