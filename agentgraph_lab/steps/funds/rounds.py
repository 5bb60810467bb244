"""A trace's rounds: each reads all transfers of its accounts, and points at the next ones."""

from functools import cached_property

import numpy as np
import pandas as pd

from agentgraph_lab.analysis.funds.following import MOST_HOPS, follow
from agentgraph_lab.analysis.funds.motifs import shapes_in
from agentgraph_lab.analysis.funds.payments import payments_of, usable
from agentgraph_lab.chain import Step
from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.graph import GraphQuery
from agentgraph_lab.steps.context import Context
from agentgraph_lab.steps.funds.focus import in_focus, money_in

DIRECTIONS = {"forward": True, "backward": False}
WIDEST_ROUND, MOST_FOLLOWED = 80, 5_000
# An account that has received less of the traced money than this is not opened for its sake.
WORTH_FOLLOWING, WORTH_FOLLOWING_FAR, WIDE_ROUNDS = 0.02, 0.2, 4
# How far below the bar a shape may be while its accounts are still unread.
PROMISING = 9.0


def round_query(
    context: Context, accounts: list[str] | None = None, most: int | None = None
) -> GraphQuery:
    """An account with over `most` transfers in or out is a hub, which is not followed through."""
    if accounts is not None and not isinstance(accounts, list):
        raise InputError(f"accounts must be a list, as in [{accounts!r}].")
    money = money_in(context)
    wanted = context.goal.params["accounts"] if accounts is None else accounts
    return context.graph.around(money.visits(wanted), money.types, most=most)


class Nearby:
    """What the rounds so far have read. `read` holds the accounts that are known in full."""

    def __init__(self, context: Context, rounds: list[Step]) -> None:
        self.goal, self.money = context.goal, money_in(context)
        self.flagged = [str(account) for account in self.goal.params["accounts"]]
        self.most_hops: int = self.goal.params.get("hops", MOST_HOPS)
        self.left_out = set(context.excluded)
        self.read: set[str] = set()
        self.hubs: set[str] = set()
        edges = pd.concat([self._take(step) for step in rounds], ignore_index=True)
        gone = edges["source"].isin(self.left_out) | edges["target"].isin(self.left_out)
        self.rows = self.money.transfers(edges[~gone])
        self.transfers = usable(self.rows)

    @classmethod
    def of(cls, context: Context) -> "Nearby":
        steps = (*context.ancestors.values(), context.step)
        rounds = [s for s in steps if s.lead.uses == "fund_round" and s.frame is not None]
        rounds = [step for step in rounds if not step.cut]
        if not rounds:
            raise ValueError("no round of the trace has a result")
        key = ("funds", *(step.result_key for step in rounds), *context.excluded)
        return context.once(key, lambda: cls(context, rounds))

    def _take(self, step: Step) -> pd.DataFrame:
        """A transfer is met from both ends, and is kept from the end that was read first."""
        assert step.frame is not None
        edges = step.frame
        proposed = set(step.lead.params.get("accounts") or self.flagged)
        present = set(edges["near"].unique())
        if step.edited:
            self.left_out |= proposed - present
        if most := step.params.get("most"):
            self.hubs |= set(edges.loc[edges["matches"] > most, "near"])
        opened = (proposed | present) - self.hubs - self.read
        edges = edges[edges["near"].isin(opened) & ~edges["far"].isin(self.read)]
        self.read |= opened
        return edges[(edges["direction"] == "out") | ~edges["far"].isin(opened)]

    @cached_property
    def payments(self) -> pd.DataFrame:
        return payments_of(self.transfers)

    @cached_property
    def own(self) -> pd.DataFrame:
        """The flagged accounts' transfers that the question is about."""
        rows = self.transfers
        theirs = rows["sender"].isin(self.flagged) | rows["receiver"].isin(self.flagged)
        return rows[theirs & in_focus(rows, self.goal)]

    @cached_property
    def trail(self) -> pd.DataFrame:
        """In each currency by itself, since no rate of exchange is known."""
        parts, through = [], self.read.difference(self.flagged, self.goal.params.get("to", ()))
        for currency in sorted(self.own["currency"].unique()):
            rows = self.transfers[self.transfers["currency"] == currency]
            for direction, forward in DIRECTIONS.items():
                if self.goal.params["direction"] not in (direction, "both"):
                    continue
                start, carried = self._start(rows, forward)
                if len(start):
                    found = follow(rows, start, forward, through, self.most_hops, carried)
                    parts.append(found.assign(direction=direction))
        empty = self.transfers.head(0).assign(direction="", hop=0, traced=0.0)
        columns = ["direction", "hop", "sender", "receiver", "time", "amount", "traced", "currency"]
        return pd.concat(parts or [empty], ignore_index=True)[columns]

    def _start(self, rows: pd.DataFrame, forward: bool) -> tuple[np.ndarray, np.ndarray | None]:
        """The first hop's rows. With `onward` they carry on what came from the other side."""
        onward = bool(self.goal.params.get("onward"))
        side = rows["sender" if forward != onward else "receiver"]
        start = np.flatnonzero(side.isin(self.flagged) & rows.index.isin(self.own.index))
        if not onward or not len(start):
            return start, None
        carriers = follow(rows, start, forward, self.flagged, 2).query("hop == 2")
        return carriers["row"].to_numpy(), carriers["traced"].to_numpy()

    def holders(self, least: float) -> list[str]:
        """The accounts that this share of the traced money reaches, those with most first."""
        trail = self.trail
        start = trail["traced"].where(trail["hop"] == 1)
        totals = start.groupby([trail["direction"], trail["currency"]]).transform("sum")
        reached = trail["receiver"].where(trail["direction"] == "forward", trail["sender"])
        shares = (trail["traced"] / totals).groupby(reached).sum().round(9)
        return shares[shares >= least].sort_values(ascending=False, kind="stable").index.tolist()

    def frontier(self, rounds: int) -> list[str]:
        """Accounts of a shape in the making, then those with the money, then plain neighbours."""
        if self.own.empty:
            return []
        ends = ["sender", "receiver"]
        # Everyday counterparties show what is normal, whatever the question is about.
        theirs = self.transfers[self.transfers[ends].isin(self.flagged).any(axis=1)]
        nearest = pd.concat(rows.nlargest(WIDEST_ROUND, "amount") for rows in (self.own, theirs))
        wanted = [*nearest[ends].to_numpy().ravel()]
        if not self.is_vast:
            accounts = pd.Index(pd.concat([self.transfers[end] for end in ends]).unique())
            seen = accounts[~accounts.isin(self.hubs)]
            shapes = shapes_in(self.payments, self.flagged, seen, PROMISING)[ends]
            least = WORTH_FOLLOWING if rounds < WIDE_ROUNDS else WORTH_FOLLOWING_FAR
            # However little of the money reaches an account that is asked about, it counts.
            least = 0 if "to" in self.goal.params else least
            wanted = [*shapes.to_numpy().ravel(), *self.holders(least), *wanted]
        done = self.read | self.hubs
        return [account for account in dict.fromkeys(wanted) if account not in done][:WIDEST_ROUND]

    @property
    def is_vast(self) -> bool:
        """Too many transfers to follow each. Only the largest are, and one hop further."""
        return len(self.own) > MOST_FOLLOWED
