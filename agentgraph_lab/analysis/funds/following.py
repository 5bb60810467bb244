"""Follows money from account to account, in time order.

Money that arrives leaves by the next transfer of about its size, if there is one soon. If not, it
leaves by the next transfers until it is used up. Backwards it is the same, with time reversed.
No transfer carries more traced money than its amount.
"""

from collections import defaultdict
from collections.abc import Collection

import numpy as np
import pandas as pd

from agentgraph_lab.analysis.funds.book import Lookup
from agentgraph_lab.analysis.funds.payments import Pace, ticks

MOST_HOPS = 9
# Of each hop's transfers, so many of the largest are followed.
WIDEST = 500
# In an account that deals with this many others, money can be told apart only by its size.
CROWD = 50
CRUMB = 1e-4


def follow(
    transfers: pd.DataFrame,
    start: np.ndarray,
    forward: bool,
    through: Collection[str],
    most_hops: int = MOST_HOPS,
    parts: np.ndarray | None = None,
) -> pd.DataFrame:
    """The transfers that carry the money of the `start` rows, with their `hop` and `traced` part.

    It is followed into any account, and on only from those in `through`. `parts` tells how
    much of each start row counts, if not all. `row` is a transfer's place among those given.
    """
    near, far = ("sender", "receiver") if forward else ("receiver", "sender")
    codes, accounts = pd.factorize(pd.concat([transfers[near], transfers[far]]))
    leaves, reaches = np.split(codes, 2)
    time = ticks(transfers["time"]) * (1 if forward else -1)
    amount, pace = transfers["amount"].to_numpy(), Pace.of(transfers["time"])
    exits = Lookup(np.arange(len(time)), leaves, time)
    closed, crowded = ~accounts.isin(through), _crowded(leaves, reaches, len(accounts))
    room = amount.copy()
    first = amount[start] if parts is None else parts
    room[start] = 0
    hops, crumb = [pd.Series(first, start)], CRUMB * first.sum()
    while len(hops) < most_hops:
        moving = hops[-1][~closed[reaches[hops[-1].index]] & (hops[-1] > crumb)].nlargest(WIDEST)
        onward: dict[int, float] = defaultdict(float)
        for row, traced in sorted(moving.to_dict().items(), key=lambda item: time[item[0]]):
            rows = exits.between(reaches[row], time[row], time[row] + pace.stay)
            rows = rows[room[rows] > 0]
            kept = amount[rows] / amount[row] if forward else amount[row] / amount[rows]
            alike = (kept >= 0.75) & (kept <= 1.05) & (time[rows] - time[row] <= 3 * pace.brief)
            if crowded[reaches[row]]:
                alike &= (np.abs(kept - 1) <= 0.05) & (alike.sum() == 1)
            if alike.any():
                rows = rows[alike][[np.argmin(np.abs(kept[alike] - 1))]]
            elif crowded[reaches[row]]:
                continue
            taken = np.diff(np.minimum(np.cumsum(room[rows]), traced), prepend=0)
            room[rows] = (room[rows] - taken).round(8)
            for carrier, part in zip(rows[taken > 0], taken[taken > 0], strict=True):
                onward[carrier] += part
        if not onward:
            break
        hops.append(pd.Series(onward).sort_index())
    found = [
        transfers.iloc[traced.index].assign(
            hop=hop, traced=traced.to_numpy().round(8), row=traced.index
        )
        for hop, traced in enumerate(hops, start=1)
    ]
    return pd.concat(found, ignore_index=True)


def crowds(transfers: pd.DataFrame) -> set[str]:
    codes, accounts = pd.factorize(pd.concat([transfers["sender"], transfers["receiver"]]))
    senders, receivers = np.split(codes, 2)
    return set(accounts[_crowded(senders, receivers, len(accounts))])


def _crowded(one: np.ndarray, other: np.ndarray, accounts: int) -> np.ndarray:
    ends = np.divmod(pd.unique(one * accounts + other), accounts)
    return np.asarray(np.maximum(*(np.bincount(end, minlength=accounts) for end in ends)) >= CROWD)


def resting(trail: pd.DataFrame, forward: bool) -> "pd.Series":
    """How much of the traced money gets no further than each account, largest first."""
    near, far = ("sender", "receiver") if forward else ("receiver", "sender")
    arrived = trail.groupby(far)["traced"].sum()
    left = trail[trail["hop"] > 1].groupby(near)["traced"].sum()
    stays = arrived.sub(left, fill_value=0).round(6)
    return stays[stays > 0].sort_values(ascending=False, kind="stable")
