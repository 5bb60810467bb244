"""Shapes made of relays: cycles, pass-through chains and scatter-gather."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from agentgraph_lab.analysis.funds.book import PADDING, Book, Shape
from agentgraph_lab.analysis.funds.relays import Relays

LONGEST = 12
MOST_PATHS = 200_000
MOST_KEPT = 5_000
# Each further hop must earn this much, or chance would lengthen every true chain.
HOP_COST = 1.0
# Friends and trading partners close circles far more often than strangers would.
LIKELIEST_MEETING = 0.003


def paths(book: Book, relays: Relays, splitting: np.ndarray, least: float) -> Iterator[Shape]:
    """Every route of relays that visits no account twice, except to end where it began."""
    legs = np.column_stack([relays.into, relays.onward])
    evidence = relays.evidence - HOP_COST + splitting[legs].sum(axis=1)
    meeting = _meeting(book)
    while len(legs):
        origin, reached = book.sender[legs[:, 0]], book.receiver[legs[:, -1]]
        closed = origin == reached
        total = evidence + np.where(closed, meeting[origin], 0)
        # One account that passes one sum on is any agent, solicitor or parent.
        telling = (legs.shape[1] > 2) | (book.count[legs].max(axis=1) > 2)
        strong = np.flatnonzero(total >= least)
        for at in strong[np.argsort(-total[strong], kind="stable")[:MOST_KEPT]]:
            motif = "cycle" if closed[at] else "pass_through"
            yield Shape(motif, tuple(legs[at].tolist()), float(total[at]), bool(telling[at]))
        if legs.shape[1] == LONGEST:
            return
        best = np.flatnonzero(~closed)
        best = best[np.argsort(-evidence[best], kind="stable")[:MOST_PATHS]]
        legs, evidence = _longer(book, relays, legs[best], evidence[best])
        evidence += splitting[legs[:, -1]]


def _longer(
    book: Book, relays: Relays, legs: np.ndarray, evidence: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    start = np.searchsorted(relays.into, legs[:, -1], "left")
    counts = np.searchsorted(relays.into, legs[:, -1], "right") - start
    path = np.repeat(np.arange(len(legs)), counts)
    relay = start[path] + np.arange(len(path)) - np.repeat(np.cumsum(counts) - counts, counts)
    onward = relays.onward[relay]
    new = (book.receiver[legs[path]] != book.receiver[onward, None]).all(axis=1)
    longer = np.column_stack([legs[path], onward])
    return longer[new], (evidence[path] + relays.evidence[relay] - HOP_COST)[new]


def scatter_gathers(book: Book, relays: Relays, least: float) -> Iterator[Shape]:
    """Relays through several accounts that have the same source and the same destination."""
    routes = pd.DataFrame(
        {
            "source": book.sender[relays.into],
            "middle": book.receiver[relays.into],
            "target": book.receiver[relays.onward],
            "into": relays.into,
            "onward": relays.onward,
            "evidence": relays.evidence,
            "time": book.first[relays.into],
        }
    ).sort_values("evidence", ascending=False, kind="stable")
    ends = ["source", "target"]
    routes = routes.drop_duplicates([*ends, "middle"])
    routes = routes[routes.duplicated(ends, keep=False)]
    apart = (routes["time"] - routes.groupby(ends)["time"].transform("first")).abs()
    routes = routes[apart <= book.pace.lasting]
    meeting = _meeting(book)
    sent = book.tally(book.sender[book.fresh])
    for _, group in routes.groupby(ends):
        source, target, width = group["source"].iloc[0], group["target"].iloc[0], len(group)
        # A source with many payments has many more sets of them that could meet by chance.
        choice = np.log(np.maximum(sent[source] - np.arange(1, width), 1) / np.arange(1, width))
        evidence = group["evidence"].sum() + (meeting[target] - np.maximum(choice, 0)).sum()
        if width > 1 and evidence >= least:
            legs = (*group["into"].tolist(), *group["onward"].tolist())
            yield Shape("scatter_gather", legs, float(evidence), telling=width > 2)


def _meeting(book: Book) -> np.ndarray:
    """The evidence in a payment going to one given account, which is little for a popular one."""
    share = book.tally(book.receiver) / (len(book) + PADDING)
    return np.asarray(-np.log(np.maximum(share, LIKELIEST_MEETING)))
