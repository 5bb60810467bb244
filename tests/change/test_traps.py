"""The classic ways in which a change is explained wrongly."""

import numpy as np
import pandas as pd
import pytest
from tables import QUESTION, causes, orders, steady_orders, without

import agentgraph_lab as agl

APRIL = "Why did revenue change in April?"


def two_months(seed=0):
    """July and August are equally long, so the calendar plays no part."""
    return steady_orders(seed, start="2024-07-01", end="2024-08-31")


def ask(table, question="Why did revenue change in August?", **options):
    return agl.investigate(question, {"orders": table}, **options)


def august(table):
    return table.order_date >= "2024-08-01"


def test_the_planted_segment_is_named_with_its_true_figures():
    table = orders()
    inv = ask(table, QUESTION)
    hit = table[(table.region == "West") & (table.channel == "web")]
    by_month = hit.groupby(hit.order_date.dt.strftime("%Y-%m")).revenue.sum()
    (cause,) = causes(inv).to_dict("records")
    assert cause["subject"] == {"region": "West", "channel": "web"}
    assert cause["baseline"] == pytest.approx(by_month["2024-02"])
    assert cause["contribution"] == pytest.approx(by_month["2024-03"] - by_month["2024-02"])
    assert inv.rows(cause["rank"]).revenue.sum() == pytest.approx(by_month.iloc[-2:].sum())
    assert "through volume" in inv.answer
    first = inv.findings.iloc[0]
    assert (first.role, first.kind, first.subject) == (
        "observation",
        "metric",
        {"metric": "revenue"},
    )


def test_a_fall_in_price_is_put_down_to_value():
    table = two_months()
    table.loc[august(table) & (table["product"] == "Pro"), "revenue"] *= 0.6
    inv = ask(table)
    assert causes(inv).subject.tolist() == [{"product": "Pro"}]
    assert "through value" in inv.answer


def test_a_month_cut_short_is_compared_like_for_like():
    table = steady_orders(end="2024-03-12")
    inv = ask(table, "Why is revenue down this month?")
    same_days = table[table.order_date.between("2024-02-01", "2024-02-12")]
    assert inv.findings.baseline[0] == pytest.approx(same_days.revenue.sum())
    assert inv.outcome == "nothing_unusual"


@pytest.mark.parametrize("regions", [["all"], ["North", "South"]])
def test_a_short_month_is_put_down_to_the_calendar(regions):
    index = pd.MultiIndex.from_product([pd.date_range("2023-01-01", "2023-02-28"), regions])
    table = index.to_frame(index=False, name=["date", "region"]).assign(revenue=100.0)
    inv = ask(table, "Why did revenue fall in February?")
    (cause,) = causes(inv).to_dict("records")
    assert cause["contribution"] == pytest.approx(-300 * len(regions))
    assert "28 days against 31" in inv.answer


@pytest.mark.parametrize("aggregated", [False, True])
def test_a_rate_that_rises_everywhere_and_falls_overall_is_a_mix_effect(aggregated):
    rng = np.random.default_rng(0)
    days = pd.date_range("2024-07-01", "2024-08-31").repeat(1500)
    later = days >= "2024-08-01"
    mobile = rng.random(len(days)) < np.where(later, 0.7, 0.3)
    chance = np.where(mobile, 0.04, 0.2) + 0.01 * later
    table = pd.DataFrame({"day": days, "channel": np.where(mobile, "mobile", "desktop")})
    table["converted"] = rng.random(len(days)) < chance
    metric = "avg(converted::int)"
    if aggregated:
        table = table.groupby(["day", "channel"], as_index=False).converted.agg(
            orders="sum", visits="size"
        )
        metric = "sum(orders) / sum(visits)"
    inv = ask(table, "Why did the conversion rate fall in August?", params={"metric": metric})
    assert causes(inv).subject.tolist() == [{"channel": "mobile"}]
    assert "mix effect" in inv.answer
    assert "Within every channel" in inv.answer


def test_a_day_loaded_twice_is_a_data_fault():
    table = two_months()
    twice = table[table.order_date == "2024-08-14"]
    cause = causes(ask(pd.concat([table, twice], ignore_index=True))).iloc[0]
    assert cause.subject == {"fault": "duplicated rows", "days": ["2024-08-14"]}
    assert cause.contribution == pytest.approx(twice.revenue.sum())


def test_a_missing_day_is_a_data_fault():
    table = two_months()
    inv = ask(without(table, table.order_date == "2024-08-14"))
    assert causes(inv).subject.tolist() == [{"fault": "missing data", "days": ["2024-08-14"]}]


@pytest.mark.parametrize("since", ["2024-08-01", "2024-08-20"])
def test_a_metric_that_turns_null_in_one_region_is_not_blamed_on_that_region(since):
    table = two_months()
    hit = (table.order_date >= since) & (table.region == "West")
    lost = table.revenue[hit].sum()
    table.loc[hit, "revenue"] = np.nan
    (cause,) = causes(ask(table)).to_dict("records")
    assert cause["subject"]["column"] == "revenue"
    assert cause["contribution"] == pytest.approx(-lost, rel=0.1)


def test_a_dimension_that_turns_null_is_a_caveat_and_no_cause():
    table = two_months()
    table.loc[table.order_date >= "2024-08-10", "region"] = None
    inv = ask(table)
    assert causes(inv).empty
    assert "region is missing" in inv.answer


def test_a_filtered_column_that_turns_null_explains_the_fall():
    table = two_months()
    table.loc[table.order_date >= "2024-08-20", "region"] = None
    inv = ask(table, "Why did revenue fall in August in the West?")
    assert causes(inv).subject.iloc[0]["column"] == "region"


@pytest.mark.parametrize("region", ["Overseas", None])
def test_a_segment_of_one_period_only_counts_as_its_own(region):
    table = two_months()
    extra = two_months(5).pipe(lambda t: t[august(t)]).sample(frac=0.2, random_state=0)
    extra = extra.assign(region=region, order_id=extra.order_id + 500_000)
    inv = ask(pd.concat([table, extra], ignore_index=True))
    (cause,) = causes(inv).to_dict("records")
    assert cause["subject"] == {"region": region}
    assert cause["contribution"] == pytest.approx(extra.revenue.sum())
    assert len(inv.rows(cause["rank"])) == len(extra)


@pytest.mark.parametrize("metric", ["revenue", "average revenue"])
def test_one_huge_order_is_named_and_not_its_region(metric):
    table = two_months()
    table.loc[6000, "revenue"] = 250_000
    inv = ask(table, f"Why did {metric} rise in August?")
    (cause,) = causes(inv).to_dict("records")
    assert cause["subject"]["row"] == {"order_id": table.order_id[6000]}
    assert inv.rows(cause["rank"]).order_id.tolist() == [table.order_id[6000]]


@pytest.mark.parametrize("regions", [["West", "East"], ["West", "East", "North", "South"]])
def test_segments_that_offset_each_other_are_both_reported(regions):
    table = two_months()
    table["region"] = np.random.default_rng(3).choice(regions, len(table))
    table.loc[august(table) & (table.region == "West"), "revenue"] *= 0.6
    table.loc[august(table) & (table.region == "East"), "revenue"] *= 1.4
    found = causes(ask(table))
    assert {row.subject["region"]: row.contribution > 0 for row in found.itertuples()} == {
        "West": False,
        "East": True,
    }


@pytest.mark.parametrize("seed", range(4))
def test_noise_has_no_cause(seed):
    inv = ask(two_months(seed))
    assert inv.outcome == "nothing_unusual"
    assert causes(inv).empty
    assert (inv.findings.role == "candidate").any()


def test_a_change_in_everything_is_broad():
    table = two_months()
    table.loc[august(table), "revenue"] *= 0.8
    assert causes(ask(table)).subject.tolist() == [{"change": "broad"}]


def test_a_change_on_a_few_days_names_them():
    table = two_months()
    inv = ask(without(table, table.order_date.between("2024-08-12", "2024-08-15"), 0.7))
    assert causes(inv).subject.tolist() == [{"days": [f"2024-08-{day}" for day in range(12, 16)]}]


def test_a_short_outage_in_one_segment_names_the_segment_and_the_days():
    table = two_months()
    hit = table.order_date.between("2024-08-12", "2024-08-16") & (table.region == "West")
    inv = ask(without(table, hit))
    assert causes(inv).subject.tolist() == [{"region": "West"}]
    assert "12" in inv.answer and "16 August" in inv.answer


def test_the_start_of_a_change_is_dated():
    table = two_months()
    inv = ask(without(table, (table.order_date >= "2024-08-15") & (table.channel == "web"), 0.8))
    assert "began around 15 August" in inv.answer


def test_a_wrong_premise_is_corrected():
    assert "assumes a rise" in ask(orders(), "Why did revenue rise in March?").answer


def test_columns_that_restate_the_metric_or_the_period_are_no_causes():
    table = two_months()
    table.loc[august(table), "revenue"] *= 1.3
    table["size"] = np.where(table.revenue > 100, "large", "small")
    table["tax"] = table.revenue * 0.2
    table["release"] = np.where(august(table), "v2", "v1")
    inv = ask(table)
    assert causes(inv).subject.tolist() == [{"change": "broad"}]
    assert "share no value of release" in inv.answer


@pytest.mark.parametrize(
    ("rows", "subject"),
    [
        (lambda t: t.order_date.dt.hour == 9, {"hour": 9}),
        (lambda t: t.order_date.dt.day_of_week == 1, {"weekday": "Tuesday"}),
        (lambda t: t.age >= 65, {"age": "65 or more"}),
    ],
)
def test_hours_weekdays_and_bands_are_dimensions(rows, subject):
    table, rng = two_months(), np.random.default_rng(2)
    table["order_date"] += pd.to_timedelta(rng.integers(8 * 60, 18 * 60, len(table)), "min")
    table["age"] = rng.integers(20, 80, len(table))
    table.loc[august(table) & rows(table), "revenue"] *= 0.4
    assert causes(ask(table)).subject.tolist() == [subject]


@pytest.mark.parametrize("metric", ["median revenue", "90th percentile of revenue"])
def test_a_percentile_is_traced_to_its_segment(metric):
    table = two_months()
    table.loc[august(table) & (table.region == "East"), "revenue"] *= 2
    inv = ask(table, f"Why did the {metric} rise in August?")
    level = 0.5 if "median" in metric else 0.9
    assert inv.findings.current[0] == pytest.approx(table.revenue[august(table)].quantile(level))
    assert causes(inv).subject.tolist() == [{"region": "East"}]


def test_a_distinct_count_is_split_exactly():
    table = two_months()
    table["customer_id"] = table.region + np.random.default_rng(0).integers(
        0, 400, len(table)
    ).astype(str)
    table = without(table, august(table) & (table.region == "North"), 0.9)
    (cause,) = causes(
        ask(table, "Why did the number of distinct customers fall in August?")
    ).to_dict("records")
    north = table[table.region == "North"]
    assert cause["subject"] == {"region": "North"}
    assert cause["contribution"] == pytest.approx(
        north.groupby(august(north)).customer_id.nunique().diff().iloc[-1]
    )


@pytest.mark.parametrize("unit", ["D", "MS"])
def test_pre_aggregated_rows_give_the_same_segment(unit):
    table = orders().groupby(
        [pd.Grouper(key="order_date", freq=unit), "region", "channel", "product"]
    )
    inv = ask(table.revenue.sum().reset_index(), QUESTION)
    assert causes(inv).subject.tolist() == [{"region": "West", "channel": "web"}]


def test_actual_against_plan():
    plan = pd.DataFrame({"region": list("ABCDEF"), "plan": [100.0, 200, 150, 120, 180, 90]})
    plan["revenue"] = plan.plan * [1.01, 0.6, 0.99, 1.02, 0.98, 1.0]
    inv = ask(plan, "Why is revenue below plan?")
    assert causes(inv)[["subject", "contribution"]].values.tolist() == [[{"region": "B"}, -80]]


def test_a_metric_that_cannot_be_split_is_reported_as_such():
    table = two_months()
    inv = ask(table, params={"metric": "max(revenue)"})
    assert inv.outcome == "inconclusive"
    assert inv.findings.current[0] == table.revenue[august(table)].max()


@pytest.mark.parametrize(
    ("question", "near"),
    [
        ("Why did revenue fall in August in region Wesst Coast?", "West"),
        ("Why did profit fall in August?", "revenue"),
        ("Why did revenue fall in March 2019?", "2024"),
    ],
)
def test_what_is_not_in_the_data_gives_near_matches_and_no_figure(question, near):
    inv = ask(two_months(), question, review="none")
    assert inv.outcome in ("unanswerable", "inconclusive")
    assert near in inv.answer
    assert inv.findings.empty


def test_odd_names_and_hostile_values_work_as_any_other():
    hostile = "O'Brien <img src=x onerror=alert(1)>"
    table = orders().replace({"West": hostile, "web": "=1+1"})
    names = {"region": "a.b", "channel": "order", "revenue": "销售额", "product": "value"}
    inv = ask(table.rename(columns=names), "Why did 销售额 fall in March?")
    (cause,) = causes(inv).to_dict("records")
    assert cause["subject"] == {"a.b": hostile, "order": "=1+1"}
    assert set(inv.rows(cause["rank"])["a.b"]) == {hostile}
    assert "<img" not in inv.answer


def test_numeric_codes_are_segments_with_their_own_type():
    table = orders()
    table["store"] = table.pop("region").map({"West": 17, "East": 4, "North": 23, "South": 8})
    assert causes(ask(table, QUESTION)).subject.tolist() == [{"store": 17, "channel": "web"}]


@pytest.mark.parametrize("seed", range(6))
def test_parts_add_up_whatever_the_order_of_rows_and_columns(seed):
    rng = np.random.default_rng(seed)
    table = steady_orders(seed, start="2024-03-01", end="2024-04-30")
    april = table.order_date >= "2024-04-01"
    for column in rng.choice(["region", "channel", "product"], 2, replace=False):
        hit = april & (table[column] == rng.choice(table[column].unique()))
        table.loc[hit, "revenue"] *= rng.choice([0.4, 1.8])
    question = APRIL if seed % 2 else "Why did average revenue change in April?"
    found = ask(table, question).findings
    parts = found[(found.role == "cause") | (found.label == "everything else")]
    assert len(parts) >= 2
    assert parts.contribution.sum() == pytest.approx(found.contribution[0])
    shuffled = ask(table.sample(frac=1, random_state=seed).iloc[:, ::-1], question).findings
    assert shuffled.subject.tolist() == found.subject.tolist()
    assert shuffled.contribution.tolist() == pytest.approx(found.contribution.tolist(), nan_ok=True)


def test_a_segment_that_vanishes_late_in_the_period_is_named_and_dated():
    table = two_months()
    inv = ask(without(table, (table.order_date >= "2024-08-20") & (table.region == "East")))
    assert causes(inv).subject.tolist() == [{"region": "East"}]
    assert "began around 20 August" in inv.answer


def test_a_lasting_step_is_no_run_of_days():
    table = two_months()
    inv = ask(without(table, table.order_date >= "2024-08-12", 0.4))
    assert causes(inv).subject.tolist() == [{"change": "broad"}]
    assert "began around 12 August" in inv.answer


def test_a_daily_average_is_split_as_a_total():
    table = orders()
    inv = ask(table, "Why did revenue per day fall in March?")
    hit = table.query("region == 'West' and channel == 'web'").set_index("order_date").revenue
    (cause,) = causes(inv).to_dict("records")
    assert cause["contribution"] == pytest.approx(
        hit["2024-03"].sum() / 31 - hit["2024-02"].sum() / 29
    )
    assert "calendar" not in inv.findings.label.tolist()


@pytest.mark.parametrize(
    ("frequency", "words"), [("W-SUN", "4 weeks against 5"), ("B", "22 working days against 21")]
)
def test_the_calendar_counts_the_tables_own_weeks_and_working_days(frequency, words):
    dates = pd.date_range("2024-01-01", "2024-06-30", freq=frequency)
    table = pd.MultiIndex.from_product([dates, list("ABC")]).to_frame(False, ["date", "store"])
    table["revenue"] = np.random.default_rng(0).normal(1000, 5, len(table))
    inv = ask(table, APRIL)
    assert [label.split(":")[0] for label in causes(inv).label] == ["calendar"]
    assert words in inv.answer


def test_a_band_that_rows_drift_out_of_is_no_cause():
    table = two_months()
    table.loc[august(table), "revenue"] *= 0.8
    table["profit"] = table.revenue * 0.1 + np.random.default_rng(0).normal(0, 9, len(table))
    table.loc[august(table), "profit"] -= 6
    assert causes(ask(table)).subject.tolist() == [{"change": "broad"}]


def test_a_respelt_value_is_a_caveat_and_no_cause():
    table = two_months()
    table.loc[august(table) & (table.region == "West"), "region"] = "WEST"
    inv = ask(table)
    assert causes(inv).empty
    assert "spelling changed" in inv.answer


@pytest.mark.parametrize(
    ("doubled", "words"),
    [(["2024-07"], "The odd period is July"), (["2023-07", "2024-07"], "It recurs")],
)
def test_history_tells_a_return_to_normal_and_a_season(doubled, words):
    table = steady_orders(per_day=30, start="2023-01-01", end="2024-08-31")
    table.loc[table.order_date.dt.strftime("%Y-%m").isin(doubled), "revenue"] *= 2
    assert words in ask(table).answer


def test_digits_held_as_text_or_as_numbers_are_segments_either_way():
    for cast in (str, int):
        table = orders()
        table["cdn"] = (
            table.pop("region").map({"West": 5, "East": 1, "North": 2, "South": 7}).astype(cast)
        )
        assert causes(ask(table, QUESTION)).subject.tolist() == [{"cdn": cast(5), "channel": "web"}]


@pytest.mark.parametrize("kept", [0.5, 1])
def test_paydays_in_the_rest_do_not_hide_a_segment(kept):
    random = np.random.default_rng(0)
    days = pd.date_range("2024-07-01", "2024-08-31")
    arrivals = {
        "card": random.poisson(np.where(days.month == 8, 50 * kept, 50)),
        "transfer": random.poisson(np.where(np.isin(days.day, (2, 27)), 300, 5)),
    }
    table = pd.concat(
        pd.DataFrame({"order_date": days.repeat(counts), "channel": channel})
        for channel, counts in arrivals.items()
    )
    inv = ask(table, "Why did the number of orders change in August?")
    assert list(causes(inv).subject) == ([{"channel": "card"}] if kept < 1 else [])
