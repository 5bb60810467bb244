"""Saved edits, saved examples and formulas over two tables, on a synthetic shop."""

import pandas as pd
import pytest
import yaml
from shop_workspace import SCHEMA, make_shop, shop_orders
from tables import QUESTION

import agentgraph_lab as agl

ORDERS = shop_orders()
MARCH = ORDERS[ORDERS.order_date.between("2024-03-01", "2024-03-31")]
TICKETS = pd.DataFrame(
    {
        "opened": pd.to_datetime(["2024-02-10"] * 2 + ["2024-03-05"] * 3 + ["2024-03-31"]),
        "region": ["West", "East", "West", "West", "East", "West"],
    }
)


def ask(question, workspace, **options):
    return agl.investigate(question, workspace=workspace, review="none", **options)


@pytest.fixture
def shop(tmp_path):
    return make_shop(tmp_path / "shop")


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    folder = make_shop(tmp_path_factory.mktemp("desk") / "shop")
    TICKETS.to_parquet(folder / "tickets.parquet")
    metrics = SCHEMA["metrics"] | {
        "ticket_count": {"table": "tickets", "sql": "COUNT(*)"},
        "revenue_per_ticket": {"formula": "revenue / ticket_count", "synonyms": ["单票收入"]},
    }
    (folder / "schema.yaml").write_text(yaml.safe_dump(SCHEMA | {"metrics": metrics}))
    sources = "sources: {orders: orders.parquet, tickets: tickets.parquet}"
    (folder / "workspace.yaml").write_text(sources)
    return folder


def test_a_saved_filter_gives_way_only_where_it_leaves_out_what_is_asked(shop):
    where = "region <> 'West' AND product <> 'Team'"
    ask(QUESTION, shop).edit("overall", params={"where": where}).save_pattern("review")
    kept = MARCH[MARCH["product"] != "Team"]
    for regions in (["West"], ["West", "East"], ["East"]):
        inv = ask(f"Why did revenue change in March in {' and '.join(regions)}?", shop)
        assert inv.goal.pattern == "review"
        expected = kept[kept.region.isin(regions)].revenue.sum()
        assert inv.to_dict()["findings"][0]["current"] == pytest.approx(expected)
        assert ("was not applied" in repr(inv)) == ("West" in regions)


def test_an_examples_own_question_runs_its_query(shop):
    inv = ask("which product is refunded  most", shop)
    assert inv.result.refund[0] == pytest.approx(ORDERS.groupby("product").refund.sum().max())
    assert "ran as written" in repr(inv)
    assert inv.replay().result.equals(inv.result)
    with pytest.raises(agl.InputError, match="as written"):
        inv.replay(params={"period": "March"})


def test_an_example_of_plain_data_is_run_but_never_in_place_of_an_investigation():
    data = {"orders": ORDERS}
    first = agl.investigate(QUESTION, data).add_step("SELECT MAX(days_late) FROM orders", name="m")
    first.save_example("m", "How bad did it get?")
    first.save_example("m", QUESTION)
    assert agl.investigate("How bad did it get?", data).result.iloc[0, 0] == ORDERS.days_late.max()
    assert agl.investigate(QUESTION, data).goal.pattern == "explain-change"


@pytest.mark.parametrize(
    ("question", "figure"),
    [
        ("What is the revenue per ticket?", ORDERS.revenue.sum() / 6),
        ("单票收入是多少？", ORDERS.revenue.sum() / 6),
        ("Average revenue per ticket in March 2024", MARCH.revenue.sum() / 4),
        (
            "What was revenue per ticket in the West in March 2024?",
            MARCH[MARCH.region == "West"].revenue.sum() / 3,
        ),
    ],
)
def test_a_formula_over_two_tables_has_a_total(desk, question, figure):
    assert ask(question, desk).result["revenue per ticket"].tolist() == [pytest.approx(figure)]


def test_a_formula_over_two_tables_is_split_and_ranked(desk):
    inv = ask("Show revenue per ticket by month", desk)
    months = inv.result.set_index("month")["revenue per ticket"]
    assert months["2024-03-01"] == pytest.approx(MARCH.revenue.sum() / 4)
    assert months.notna().sum() == 2
    assert inv.replay().result.equals(inv.result)
    regions = ORDERS.groupby("region").revenue.sum() / TICKETS.region.value_counts()
    best = ask("Which region has the highest revenue per ticket?", desk)
    assert best.result.region.tolist() == [regions.idxmax()]


def test_a_formula_is_followed_up(desk):
    inv = ask("What is the revenue per ticket?", desk).ask("and in March?").ask("only the West")
    west = MARCH[MARCH.region == "West"].revenue.sum()
    for answered in (inv, inv.replay()):
        assert answered.result["revenue per ticket"].tolist() == [pytest.approx(west / 3)]
    assert inv.ask("What is the total revenue?").goal.pattern == "summarize"


def test_an_example_is_followed_up_as_its_question_reads():
    inv = ask("Which carrier had the longest transit time in August 2025?", "supply-chain")
    direct = ask("Which carrier had the longest transit time in May 2025?", "supply-chain")
    assert inv.goal.pattern.startswith("example")
    assert inv.ask("and in May?").result.equals(direct.result)


@pytest.mark.parametrize("question", ["哪个供应商延迟最严重", "Which supplier is most delayed?"])
def test_a_metric_named_after_its_subject_ranks_that_subject(question):
    params = ask(question, "supply-chain").goal.params
    assert (params["metric"], params["dimensions"]) == ("AVG(days_late)", ["supplier"])


@pytest.mark.parametrize(
    "question", ["Why did revenue per ticket fall in March?", "Revenue per ticket by product"]
)
def test_what_a_formula_cannot_answer_is_said_with_what_it_can(desk, question):
    inv = ask(question, desk)
    assert inv.result.empty
    assert "as a total, by period" in repr(inv)


def test_the_workspace_says_which_amount_is_sales_and_which_plan_is_its_own():
    goal = ask("Why did we miss the sales target in October 2025?", "supply-chain").goal
    assert (goal.params["metric"], goal.params["expected"]) == (
        "SUM(net_value)",
        "SUM(target_value)",
    )


def test_a_ranked_row_is_named_by_its_key():
    suppliers = agl.Workspace("supply-chain").sql("FROM suppliers ORDER BY lead_time_days DESC")
    assert suppliers.supplier[0] in repr(ask("Which supplier is the slowest?", "supply-chain"))
