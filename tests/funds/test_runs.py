import numpy as np
import pandas as pd
import pytest
from small_bank import CYCLE, RING, ask, bank, leads, route, transfers

from agentgraph_lab.notebook.commands import examples

DATA = bank(*CYCLE)
TRACE = "Is A100 part of a laundering pattern?"


def test_a_trace_finds_the_cycle_with_its_amounts_dates_and_rows():
    inv = ask(TRACE, DATA)
    assert (inv.outcome, leads(inv)) == ("answered", [("cycle", set(RING))])
    assert 5 <= len(inv.steps) <= 15
    cause = inv.findings.query("kind == 'flow'").iloc[0]
    for part in ("possible cycle", "9,000", "8,301", "10 February 2024", "11 February 2024"):
        assert part in cause["summary"]
    assert inv.rows(cause["rank"])["amount"].tolist() == [leg[2] for leg in CYCLE]
    assert "not findings of wrongdoing" in inv.answer


@pytest.mark.parametrize("how", ["exclude", "accounts", "query"])
def test_leaving_an_account_out_of_a_round_changes_what_follows(how):
    chain = ["S", "M1", "M2", "M3", "M4", "End"]
    inv = ask("Where did the money from S go?", bank(*route(chain)))
    assert leads(inv) == [("pass_through", set(chain))]
    step = inv.step("round_3")
    assert "M2" in step.params["accounts"]
    if how == "query":
        inv.edit(step, query=f"SELECT * FROM ({step.query}) WHERE near <> 'M2'")
    else:
        inv.edit(step, params={how: ["M2"] if how == "exclude" else ["A7"]})
    later = [s for s in inv.steps if s.status != "superseded" and s.id > step.id]
    assert not any("M3" in s.params.get("accounts", ()) for s in later)
    assert (inv.status, leads(inv)) == ("done", [])
    assert "M2" not in set(inv["trail"]["receiver"])


def test_dropping_a_round_still_answers_from_those_before():
    inv = ask("Where did the money from A100 go?", DATA).drop_step("round_3")
    assert inv.outcome == "answered"
    assert "A101 (9,000)" in inv.answer


def test_where_money_went_is_answered_without_a_pattern():
    rows = [("A", "B", 1000, 0), ("B", "C", 300, 2), ("B", "D", 200, 3), ("E", "A", 70, 5)]
    inv = ask("Where did the money from A go?", transfers(*rows))
    assert (inv.outcome, leads(inv)) == ("answered", [])
    assert "ends up with B (500), C (300) and D (200)" in inv.answer
    assert inv.rows(1)["traced"].tolist() == [1000, 300, 200]
    assert "Of what A sent, 300 can be followed to C" in inv.ask("Did money from A reach C?").answer
    assert "starts with A (200)" in inv.ask("Who funded D?").answer
    assert "received no money" in inv.ask("Who funded E?").answer


def test_hops_limit_the_trail_and_its_end_is_not_called_a_resting_place():
    data = transfers(*route(["S", "M1", "M2", "M3", "End"]))
    inv = ask("Where did the money from S go, up to 2 hops?", data)
    assert inv["trail"]["receiver"].tolist() == ["M1", "M2"]
    assert "M2 (8,820, not followed further)" in inv.answer
    assert "S sent nothing directly to M2" in inv.ask("How much did S send to M2?").answer
    back = inv.ask("Did any of End's money come from M1?")
    assert "Of what End received, 8,471 can be followed back to M1" in back.answer
    assert "Transfers with M2 are left out" in ask("Trace S without M2", data).answer


def test_a_sum_is_followed_on_from_where_it_arrived():
    rows = [("P", "A", 900, 0), ("A", "B", 880, 1), ("Q", "A", 5000, 20), ("A", "C", 2000, 22)]
    data = transfers(*rows, ("A", "D", 8000, 23), ("C", "E", 1990, 24))
    inv = ask("What did A do with the money it received from Q?", data)
    assert inv["trail"][["receiver", "traced"]].to_numpy().tolist() == [
        ["C", 2000],
        ["D", 3000],
        ["E", 1990],
    ]
    assert "received 880 from P" in ask("Where did A get the 880 that it sent?", data).answer
    assert "no later transfer" in ask("Where did the 880 that B received go?", data).answer


def test_a_small_part_is_followed_to_the_account_asked_about():
    rows = [("A", f"P{n}", 5000 + n, 0) for n in range(3)] + route("ABCDE", amount=100, day=1)
    rows = [(a, b, amount / 2**n, day) for n, (a, b, amount, day) in enumerate(rows)]
    assert "Of what A sent" in ask("Did money from A reach E?", transfers(*rows)).answer


def test_many_leads_are_listed_with_their_accounts_and_top_cuts_them():
    rings = [[f"R{n}x{m}" for m in range(4)] for n in range(5)]
    legs = [route([*ring, ring[0]], 9000 * 2**n, 10 + 20 * n) for n, ring in enumerate(rings)]
    inv = ask("Screen all accounts", bank(*(leg for ring in legs for leg in ring)))
    assert set(inv["ranking"]["account"]) == {ring[0] for ring in rings}
    assert "| motif | account | accounts | amount | first | last | score |" in inv.answer
    assert leads(inv.ask("only the top 2")) == leads(inv)[:2]


def test_suggested_questions_follow_money_and_add_up_no_account_numbers():
    ids = {name: 4_000_000 + 7 * n for n, name in enumerate({*DATA["sender"], *DATA["receiver"]})}
    data = DATA.assign(sender=DATA["sender"].map(ids), receiver=DATA["receiver"].map(ids))
    suggested = examples({"transfers": data}, None)
    assert suggested["pattern"].tolist()[:4] == ["fund-flow"] * 3 + ["graph"]
    assert "What is the trend in amount?" in suggested["question"].tolist()


def test_a_clean_bank_and_its_employer_are_nothing_unusual():
    for question in ("Screen all accounts", "Is Acme Ltd laundering money?"):
        inv = ask(question, bank())
        assert (inv.outcome, leads(inv)) == ("nothing_unusual", [])


def test_numeric_ids_steps_and_other_names():
    ids = {name: n for n, name in enumerate(sorted({*DATA["sender"], *DATA["receiver"]}))}
    data = pd.DataFrame(
        {
            "step": DATA["time"].dt.day_of_year,
            "Payer ID": DATA["sender"].map(ids),
            "Payee ID": DATA["receiver"].map(ids),
            "value": DATA["amount"],
        }
    )
    inv = ask(f"Trace account {ids['A102']}", data)
    assert leads(inv) == [("cycle", {ids[name] for name in RING})]
    assert "between steps 41 and 42" in inv.answer
    assert len(inv.rows(inv.findings.query("kind == 'flow'")["rank"].iloc[0])) == 5


def test_a_period_an_amount_or_a_motif_narrows_the_leads():
    inv = ask("Screen all accounts in February", DATA)
    assert len(leads(inv)) == 1
    assert inv.ask("and in April?").outcome == "nothing_unusual"
    assert ask("Screen transfers under 100", DATA).outcome == "nothing_unusual"
    assert "Leads of other kinds: 1" in ask("Is there structuring?", DATA).answer
    assert ask("Trace A100 in 2019", DATA).outcome == "unanswerable"


def test_unusable_rows_and_currencies_are_told():
    odd = [("A1", "A1", 5, 1), ("A1", "A2", -5, 1), ("A1", "A2", np.nan, 1), ("A1", "A2", 5, None)]
    data = bank(*CYCLE, *odd).assign(currency="EUR")
    data.loc[:20, "currency"] = "USD"
    inv = ask("Screen all accounts", data)
    assert leads(inv) == [("cycle", set(RING))]
    for said in ("no time: 2", "itself: 1", "zero amount: 1", "2 currencies", "9,000 EUR"):
        assert said in inv.answer
    assert ask("Trace A1", transfers(odd[0], CYCLE[0])).outcome == "unanswerable"


def test_debits_with_minus_signs_and_times_with_a_zone():
    data = transfers(*CYCLE)
    data = data.assign(amount=-data["amount"], time=data["time"].dt.tz_localize("Asia/Tokyo"))
    inv = ask(TRACE, data)
    assert "minus signs" in inv.answer
    assert len(inv.rows(inv.findings.query("role == 'cause'")["rank"].iloc[0])) == 5


def test_a_hub_is_not_followed_through():
    crowd = [(f"C{n}", "Hub", 20 + n % 50, n / 20) for n in range(1200)]
    inv = ask(
        "Where did S's money go?", transfers(("S", "Hub", 40, 3), ("Hub", "X", 40, 4), *crowd)
    )
    assert "not followed through Hub" in inv.answer
    assert set(inv["trail"]["receiver"]) == {"Hub"}


def test_a_chinese_question_is_answered_in_chinese():
    inv = ask("A100的钱去了哪里？", DATA)
    assert "疑似资金回流" in inv.answer
    assert inv.ask("追踪账户“A102”的资金").goal.params["accounts"] == ["A102"]
