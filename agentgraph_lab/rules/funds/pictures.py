"""Accounts and transfers for the evidence graph and its timeline."""

from collections.abc import Collection, Mapping

import pandas as pd

from agentgraph_lab.chain import Entity, Event, EvidenceGraph, Link, say
from agentgraph_lab.chain.evidence import State
from agentgraph_lab.steps import Context
from agentgraph_lab.steps.funds.focus import money_in
from agentgraph_lab.steps.funds.shapes import centre

MOST_LINKS, MOST_BESIDE_LEADS, MOST_EVENTS, MOST_WEIGHED = 25, 6, 40, 5_000
MOST_OF_TRAIL = 15


def of_trail(context: Context, trail: pd.DataFrame, flagged: Collection[str]) -> EvidenceGraph:
    pairs = _pairs(_main_trail(trail, MOST_LINKS))
    return _picture(context, pairs.assign(main=False), dict.fromkeys(flagged, "start"))


def of_leads(
    context: Context, shapes: list[pd.DataFrame], flagged: list[str], trail: pd.DataFrame | None
) -> EvidenceGraph:
    parts = [_pairs(rows).assign(main=True) for rows in shapes]
    states: dict[str, State] = {a: "path" for p in parts for a in (*p["sender"], *p["receiver"])}
    states |= {centre(rows): "culprit" for rows in shapes}
    states |= dict.fromkeys(flagged, "start")
    fits = sum(map(len, shapes)) <= MOST_EVENTS
    each = MOST_EVENTS if fits else MOST_EVENTS // len(shapes) + 1
    events = [event for rows in shapes for event in _events(rows.head(each), centre(rows))]
    if trail is not None:
        main = _main_trail(trail, MOST_BESIDE_LEADS if shapes else MOST_LINKS)
        parts.append(_pairs(main).assign(main=False))
        events = events or _events(main.nlargest(MOST_OF_TRAIL, "traced"), None)
    if not parts:
        return EvidenceGraph(replaces=True)
    return _picture(context, pd.concat(parts), states, tuple(events))


def _main_trail(trail: pd.DataFrame, most: int) -> pd.DataFrame:
    """The links that carry the most, as far as they hang together with the flagged account."""
    ends = ["direction", "sender", "receiver"]
    trail = trail.nlargest(MOST_WEIGHED, "traced")
    links = trail.groupby(ends, as_index=False).agg(traced=("traced", "sum"), hop=("hop", "min"))
    links = links.nlargest(most, "traced").sort_values("hop", kind="stable")
    reached: set[str] = set()
    kept = []
    for at, link in zip(links.index, links.to_dict("records"), strict=True):
        if link["hop"] == 1 or reached & {link["sender"], link["receiver"]}:
            reached |= {link["sender"], link["receiver"]}
            kept.append(at)
    main = trail.merge(links.loc[kept, ends], on=ends)
    # A transfer can be reached at several hops, and from both directions.
    once = ["sender", "receiver", "time", "amount"]
    first = main.groupby(once)[["direction", "hop"]].transform("first")
    return main[(main[["direction", "hop"]] == first).all(axis=1)]


def _pairs(transfers: pd.DataFrame) -> pd.DataFrame:
    pairs = transfers.groupby(["sender", "receiver", "currency"], sort=False)["amount"]
    return pairs.agg(amount="sum", transfers="size").reset_index()


def _picture(
    context: Context,
    pairs: pd.DataFrame,
    states: Mapping[str, State],
    events: tuple[Event, ...] = (),
) -> EvidenceGraph:
    money = money_in(context)
    look = money.model.nodes[money.labels[0]]
    entities = tuple(
        Entity(
            account,
            "account",
            account,
            states.get(account, "found"),
            follow_up=say("funds.follow_up", text=account),
            color=look.colour,
            shape=look.shape,
        )
        for account in dict.fromkeys((*states, *pairs["sender"], *pairs["receiver"]))
    )
    links = tuple(
        Link(
            pair["sender"],
            pair["receiver"],
            "transfer",
            _sum(pair["amount"], pair["currency"])
            + (f" ×{pair['transfers']}" if pair["transfers"] > 1 else ""),
            pair["amount"],
            pair["main"],
        )
        for pair in pairs.drop_duplicates(["sender", "receiver"]).to_dict("records")
    )
    return EvidenceGraph(entities, links, events, replaces=True)


def _events(transfers: pd.DataFrame, lane: str | None) -> list[Event]:
    return [
        Event(
            row["time"].isoformat() if isinstance(row["time"], pd.Timestamp) else row["time"],
            row["sender"],
            f"{row['sender']} → {row['receiver']}: {_sum(row['amount'], row['currency'])}",
            lane,
        )
        for row in transfers.to_dict("records")
    ]


def _sum(amount: float, currency: str) -> str:
    return (
        f"{amount:,.0f} {currency}".strip() if amount >= 100 else f"{amount:.4g} {currency}".strip()
    )
