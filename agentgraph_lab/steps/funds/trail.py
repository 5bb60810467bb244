"""Where a flagged account's money went and came from: transfer by transfer, and in sum."""

import pandas as pd

from agentgraph_lab.analysis.funds.following import crowds, resting
from agentgraph_lab.steps.context import Context
from agentgraph_lab.steps.funds.rounds import DIRECTIONS, Nearby

TRAIL = "trail"
MOST_LISTED = 50
COLUMNS = ["direction", "part", "account", "amount", "currency", "transfers", "accounts", "hops"]
COLUMNS += ["state", "first", "last"]


def trail(context: Context) -> pd.DataFrame:
    return Nearby.of(context).trail


def totals(context: Context) -> pd.DataFrame:
    """`part` is "all", "direct" (a counterparty), "target" (asked about) or "end"."""
    traced, nearby = context.result(TRAIL), Nearby.of(context)
    if traced is None:
        return pd.DataFrame(columns=COLUMNS)
    busy = nearby.hubs | crowds(nearby.transfers)

    def state(account: str, last_hop: int) -> str:
        if account in nearby.flagged:
            return "returned"
        if last_hop >= nearby.most_hops or account in context.goal.params.get("to", ()):
            return "unread"
        return "busy" if account in busy else "stays" if account in nearby.read else "unread"

    groups = [group for _, group in traced.groupby(["direction", "currency"])]
    groups.sort(key=lambda g: (g["direction"].iloc[0] != "forward", -(g["hop"] == 1).sum()))
    rows: list[dict[str, object]] = []
    for group in groups:
        same = {name: group[name].iloc[0] for name in ("direction", "currency")}
        forward = DIRECTIONS[same["direction"]]
        far, first = "receiver" if forward else "sender", group[group["hop"] == 1]
        whole = {"amount": round(first["traced"].sum(), 6), "transfers": len(first)}
        whole |= {"accounts": first[far].nunique(), "hops": group["hop"].max()}
        times = {"first": first["time"].min(), "last": first["time"].max()}
        rows.append({**same, "part": "all", **whole, **times})
        paid, counts = first.groupby(far)["traced"].sum().round(6), first[far].value_counts()
        for other, amount in paid.nlargest(MOST_LISTED).items():
            direct = {"account": other, "amount": amount, "transfers": counts[str(other)]}
            rows.append({**same, "part": "direct", **direct})
        for account in context.goal.params.get("to", ()):
            reaching = group[group[far] == account]
            reached = {"amount": round(reaching["traced"].sum(), 6), "hops": reaching["hop"].min()}
            rows.append({**same, "part": "target", "account": account, **reached})
        ends = resting(group, forward)
        ends = ends[ends.index.isin([*ends.index[:MOST_LISTED], *nearby.flagged])]
        hops = group[group[far].isin(ends.index)].groupby(far)["hop"].agg(["min", "max"])
        for account, amount in zip(ends.index, ends, strict=True):
            end = {"account": account, "amount": amount, "hops": hops["min"][account]}
            rows.append(
                {**same, "part": "end", **end, "state": state(account, hops["max"][account])}
            )
    whole_numbers = dict.fromkeys(["transfers", "accounts", "hops"], "Int64")
    return pd.DataFrame(rows, columns=COLUMNS).astype(whole_numbers)
