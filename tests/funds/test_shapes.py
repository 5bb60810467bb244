import numpy as np
import pytest
from small_bank import CYCLE, RING, bank, route, transfers

from agentgraph_lab.analysis.funds.following import follow, resting
from agentgraph_lab.analysis.funds.motifs import shapes_in
from agentgraph_lab.analysis.funds.payments import payments_of, usable

MULES = [f"A{n}" for n in range(200, 208)]
PARTS = [(mule, 4100 + 130 * n, 60 + n / 4) for n, mule in enumerate(MULES)]
FAN_IN = [(mule, "A250", amount, day) for mule, amount, day in PARTS]
FAN_OUT = [("A251", mule, amount, day) for mule, amount, day in PARTS]
PLANTED = {
    "cycle": CYCLE,
    "pass_through": route(RING),
    "fan_in": [*FAN_IN, ("A250", "A260", 35_500, 63)],
    "fan_out": FAN_OUT,
    "scatter_gather": FAN_OUT + [(m, "A252", amount * 0.97, day + 1) for m, amount, day in PARTS],
    "structuring": [("A210", "A211", 9200 + 90 * n, 70 + n) for n in range(7)],
}


def found(frame):
    legs = shapes_in(payments_of(usable(frame))).query("lead")
    return [(g["motif"].iloc[0], {*g["sender"], *g["receiver"]}) for _, g in legs.groupby("shape")]


def accounts(rows):
    return {account for row in rows for account in row[:2]}


@pytest.mark.parametrize("motif", PLANTED)
def test_each_motif_is_found_alone_in_a_bank_or_in_a_table_of_its_own(motif):
    expected = [(motif, accounts(PLANTED[motif]))]
    assert found(bank(*PLANTED[motif])) == expected
    assert found(transfers(*PLANTED[motif])) == expected


def test_payroll_rent_shops_and_sweeps_are_no_leads_and_chance_seldom_is():
    flagged = [members for seed in range(20) for _, members in found(bank(seed=seed))]
    # One of these banks holds a true coincidence: 152 goes round three accounts in four days.
    assert len(flagged) <= 1
    assert not {"Acme Ltd", "Landlord", "Shop", "Savings"} & set().union(*flagged)


@pytest.mark.parametrize(
    "rows",
    [
        [(mule, "A250", 20, day) for mule, _, day in PARTS],
        route(["A100", "A101", "A100"]),
        route(["A100", "A101", "A102"], 250_000),
        [(a, b, amount, 80 - day) for a, b, amount, day in CYCLE],
        [(a, b, 900 * 3**n, day) for n, (a, b, _, day) in enumerate(CYCLE)],
        [("Acme Ltd", f"A{n}", 9000 + 50 * n, 70) for n in range(40)],
    ],
    ids=["whip-round", "refund", "agent", "against time", "unlike amounts", "bonus"],
)
def test_look_alikes_are_no_leads(rows):
    assert found(bank(*rows)) == []


@pytest.mark.parametrize("factor", [0.001, 137])
def test_the_unit_of_money_and_the_order_of_rows_do_not_matter(factor):
    frame = bank(*CYCLE, *PLANTED["fan_in"], *PLANTED["structuring"])
    other = frame.assign(amount=frame["amount"] * factor).sample(frac=1, random_state=0)
    assert found(other) == found(frame)
    assert len(found(frame)) == 3


def test_a_rare_small_amount_earns_nothing():
    def score(amount):
        rows = [(a, b, amount * size / 9000, day) for a, b, size, day in CYCLE]
        legs = shapes_in(payments_of(usable(bank(*rows))))
        return legs.query("motif == 'cycle'")["score"].max()

    assert score(0.01) == pytest.approx(score(0.5), abs=0.05)
    assert score(0.01) < score(9000) - 2


def test_a_cycle_that_repeats_is_one_lead():
    rows = [leg for day in (10, 40, 70, 100) for leg in route([*RING, RING[0]], day=day)]
    assert found(bank(*rows)) == [("cycle", set(RING))]


def test_ties_in_time_and_integer_steps():
    frame = bank(*[(a, b, amount, 40) for a, b, amount, _ in CYCLE])
    assert found(frame.assign(time=frame["time"].dt.day_of_year)) == [("cycle", set(RING))]
    assert found(transfers(*CYCLE).assign(time=1)) == [("cycle", set(RING))]


def test_amounts_in_different_currencies_are_not_matched():
    frame = bank(*CYCLE).assign(currency="EUR")
    frame.loc[frame.index[-4::2], "currency"] = "JPY"
    assert found(frame) == []


def test_money_leaves_only_after_it_came_and_never_grows():
    rows = [("S", "B", 100, 5), ("B", "early", 100, 4), ("B", "C", 30, 6), ("B", "D", 500, 7)]
    trail = follow(usable(transfers(*rows)), np.array([0]), True, {"B", "C", "D"})
    assert resting(trail, True).to_dict() == {"D": 70, "C": 30}
    back = follow(usable(transfers(*rows)), np.array([2]), False, {"B"})
    assert resting(back, False).to_dict() == {"S": 30}


@pytest.mark.parametrize("forward", [True, False])
def test_traced_money_is_conserved(forward):
    frame = usable(bank())
    start = np.flatnonzero(frame["sender" if forward else "receiver"] == "A5")
    trail = follow(frame, start, forward, set(frame["sender"]) - {"A5"})
    assert trail["hop"].max() > 2
    assert resting(trail, forward).sum() == pytest.approx(frame["amount"][start].sum())
    carried = trail.groupby(["sender", "receiver", "time", "amount"])["traced"].sum()
    assert (carried <= carried.index.get_level_values("amount") + 1e-6).all()
