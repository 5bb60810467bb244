"""What is normal, the shapes that are not, and a row for each lead."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from agentgraph_lab.analysis.funds.motifs import MOTIFS, shapes_in
from agentgraph_lab.analysis.funds.payments import Pace, all_debits, payments_of, usable
from agentgraph_lab.chain import Goal
from agentgraph_lab.steps.context import Context
from agentgraph_lab.steps.funds.focus import in_focus, money_in
from agentgraph_lab.steps.funds.rounds import Nearby

SHAPES, LEADS = "shapes", "leads"
SHAPE_COLUMNS = ["shape", "motif", "lead", "score", "part", "payment"]
SHAPE_COLUMNS += ["sender", "receiver", "time", "amount", "currency"]
LEAD_COLUMNS = ["shape", "motif", "lead", "score", "accounts", "transfers", "amount", "passed_on"]
LEAD_COLUMNS += ["smallest", "largest", "currency", "first", "last"]
RANKING_COLUMNS = ["motif", "account", "accounts", "amount", "currency", "first", "last", "score"]


def normal_of_all(context: Context, edges: pd.DataFrame) -> pd.DataFrame:
    rows, transfers, payments = _whole(context, edges)
    return _normal(context, rows, transfers, payments)


def shapes_of_all(context: Context, edges: pd.DataFrame) -> pd.DataFrame:
    _, transfers, payments = _whole(context, edges)
    if payments is None:
        return pd.DataFrame(columns=SHAPE_COLUMNS)
    return _transfers_of(context, shapes_in(payments), transfers)


def normal_nearby(context: Context) -> pd.DataFrame:
    nearby = Nearby.of(context)
    payments = nearby.payments if len(nearby.transfers) else None
    return _normal(context, nearby.rows, nearby.transfers, payments)


def shapes_nearby(context: Context) -> pd.DataFrame:
    nearby = Nearby.of(context)
    if nearby.transfers.empty:
        return pd.DataFrame(columns=SHAPE_COLUMNS)
    legs = shapes_in(nearby.payments, nearby.flagged, nearby.read)
    return _transfers_of(context, legs, nearby.transfers, nearby.flagged)


def _whole(
    context: Context, edges: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame | None]:
    def prepared() -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame | None]:
        rows = money_in(context).transfers(edges)
        transfers = usable(rows)
        return rows, transfers, payments_of(transfers) if len(transfers) else None

    return context.once(("funds", context.step.query), prepared)


def _normal(
    context: Context, rows: pd.DataFrame, transfers: pd.DataFrame, payments: pd.DataFrame | None
) -> pd.DataFrame:
    """One row. Each row that cannot be used is counted under its first fault."""
    missing = rows["time"].isna() | ~np.isfinite(rows["amount"])
    own = ~missing & (rows["sender"] == rows["receiver"])
    counts = {
        "transfers": len(transfers),
        "in_question": int(in_focus(transfers, context.goal).sum()),
        "accounts": pd.concat([transfers["sender"], transfers["receiver"]]).nunique(),
        "routine": 0 if payments is None else int(payments["transfers"][payments["routine"]].sum()),
        "first": transfers["time"].min(),
        "last": transfers["time"].max(),
        "currencies": transfers["currency"].nunique(),
        "incomplete": int(missing.sum()),
        "to_itself": int(own.sum()),
        "not_positive": len(rows) - len(transfers) - int((missing | own).sum()),
        "all_negative": all_debits(rows),
        "short": payments is not None and not Pace.of(transfers["time"]).sees_months,
    }
    return pd.DataFrame([counts])


def _transfers_of(
    context: Context, legs: pd.DataFrame, transfers: pd.DataFrame, flagged: Collection[str] = ()
) -> pd.DataFrame:
    """The transfers of each shape that touches what was asked about, in the order of its legs."""
    legs = legs[legs["telling"]].reset_index(names="payment")
    pair = ["sender", "receiver", "currency"]
    rows = legs.merge(transfers[transfers["sender"].isin(legs["sender"])], on=pair)
    timely = rows["time"].between(rows["first"], rows["last"])
    rows = rows[timely & rows["amount"].between(rows["smallest"], rows["largest"])]
    asked = in_focus(rows, context.goal)
    if flagged:
        asked &= rows["sender"].isin(flagged) | rows["receiver"].isin(flagged)
    rows = rows[rows["shape"].isin(rows["shape"][asked])].sort_values(["payment", "time", "amount"])
    numbers = {name: pd.factorize(rows[name])[0] + 1 for name in ("shape", "payment")}
    return rows.assign(**numbers)[SHAPE_COLUMNS].reset_index(drop=True)


def leads(context: Context) -> pd.DataFrame:
    """`amount` is what entered a shape, and `passed_on` what its last leg or other side bore."""
    shapes = context.result(SHAPES)
    groups = () if shapes is None else shapes.groupby("shape")
    return pd.DataFrame([_lead(rows) for _, rows in groups], columns=LEAD_COLUMNS)


def _lead(rows: pd.DataFrame) -> dict[str, object]:
    legs, motif = rows[rows["part"] == "leg"], rows["motif"].iloc[0]
    entering, leaving = legs, rows[rows["part"] == "end"]
    if motif in ("cycle", "pass_through", "scatter_gather"):
        start, end = ends_of(legs)
        entering, leaving = legs[legs["sender"] == start], legs[legs["receiver"] == end]
    same = {name: rows[name].iloc[0] for name in ("shape", "motif", "lead", "score", "currency")}
    return same | {
        "accounts": len({*legs["sender"], *legs["receiver"]}),
        "transfers": len(legs),
        "amount": round(entering["amount"].sum(), 6),
        "passed_on": round(leaving["amount"].sum(), 6) if len(leaving) else np.nan,
        "smallest": legs["amount"].min(),
        "largest": legs["amount"].max(),
        "first": legs["time"].min(),
        "last": legs["time"].max(),
    }


def wanted(leads: pd.DataFrame, goal: Goal) -> "pd.Series":
    """The leads of the kinds that were asked for."""
    return leads["lead"].astype(bool) & leads["motif"].isin(goal.params.get("motifs") or MOTIFS)


def ranking(context: Context) -> pd.DataFrame:
    """The leads in few enough columns for a page, each with the account that it is named after."""
    shapes, found = context.result(SHAPES), context.result(LEADS)
    if shapes is None or found is None:
        return pd.DataFrame(columns=RANKING_COLUMNS)
    found = found[wanted(found, context.goal)].iloc[: context.goal.params.get("top")]
    centres = {shape: centre(rows) for shape, rows in shapes.groupby("shape")}
    table = found.assign(account=found["shape"].map(centres))
    if pd.api.types.is_datetime64_any_dtype(table["first"]):
        table = table.assign(first=table["first"].dt.normalize(), last=table["last"].dt.normalize())
    columns = [name for name in RANKING_COLUMNS if name != "currency" or table[name].any()]
    return table[columns].reset_index(drop=True)


def centre(rows: pd.DataFrame) -> str:
    """The account that a shape is named after."""
    return str(rows["receiver" if rows["motif"].iloc[0] == "fan_in" else "sender"].iloc[0])


def ends_of(legs: pd.DataFrame) -> tuple[str, str]:
    """Where a route starts and ends."""
    start = legs["sender"].iloc[0]
    return start, start if legs["motif"].iloc[0] == "cycle" else legs["receiver"].iloc[-1]
