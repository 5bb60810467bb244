"""Columns whose names do not say how to measure them, on synthetic tables."""

import numpy as np
import pandas as pd
import pytest

import agentgraph_lab as agl

SERIES = pd.DataFrame(
    {
        "date": pd.date_range("2020", periods=36, freq="MS"),
        "xrate": np.linspace(3.1, 4.1, 36),
        "revenue": np.linspace(10.5, 30.5, 36),
    }
)
PEOPLE = pd.DataFrame(
    {
        "sex": ["M", "F", "M", "F"] * 25,
        "age": np.arange(100) // 2 + 18,
        "income": np.arange(100) * 310.5 + 9000,
        "opinion": ["Pro", "Anti", "Unsure", "Pro", "Pro"] * 20,
    }
)


@pytest.mark.parametrize(
    ("question", "metric"),
    [
        ("Why did xrate rise in 2022?", "AVG(xrate)"),
        ("How has xrate developed?", "AVG(xrate)"),
        ("What was the total xrate in 2022?", "SUM(xrate)"),
        ("Why did revenue rise in 2022?", "SUM(revenue)"),
    ],
)
def test_a_single_series_is_summed_only_if_its_name_or_the_question_says_so(question, metric):
    inv = agl.investigate(question, SERIES)
    assert inv.goal.params["metric"] == metric
    assert ("may be a level" in inv.answer) == metric.startswith("AVG")


def test_a_sum_that_nothing_called_for_is_noted():
    table = pd.concat([SERIES.assign(zone="North"), SERIES.assign(zone="South")])
    assert "added up over the rows" in agl.investigate("Why did xrate rise in 2022?", table).answer


def test_a_category_by_another_is_a_count_of_each_pair():
    result = agl.investigate("Break down opinion by sex", PEOPLE).result
    counts = result.set_index(["sex", "opinion"]).iloc[:, 0].to_dict()
    assert counts == PEOPLE.groupby(["sex", "opinion"]).size().to_dict()


def test_a_category_is_measured_by_the_share_that_the_user_picks():
    inv = agl.investigate("Does opinion differ between men and women?", PEOPLE)
    inv.reply("Anti")
    assert inv.goal.params["metric"].startswith("AVG(CASE WHEN opinion = 'Anti'")


def test_men_under_a_figure_are_under_that_age():
    found = agl.investigate("Average income of men under 30", PEOPLE).result.iloc[0, 0]
    assert found == pytest.approx(PEOPLE.query("sex == 'M' and age < 30").income.mean())


def test_selling_for_more_is_about_the_price():
    table = PEOPLE.rename(columns={"income": "price"}).assign(town=["Ash", "Elm"] * 50)
    inv = agl.investigate("Do Ash houses sell for more?", {"houses": table})
    assert inv.goal.params["metric"] == "AVG(price)"
    assert "pricier" not in inv.answer


def test_rows_with_an_age_and_a_sex_are_people():
    inv = agl.investigate("How many female respondents are under 30?", PEOPLE)
    assert inv.result.iloc[0, 0] == len(PEOPLE.query("sex == 'F' and age < 30"))


def test_rows_are_not_people_where_a_person_has_several():
    table = PEOPLE.assign(panel_id=np.arange(100) // 4)
    assert agl.investigate("How many people are there?", table).status == "waiting"


def test_the_most_common_amount_is_not_the_highest():
    table = PEOPLE.assign(memory=[2.5, 4.5, 4.5, 4.5, 16.5] * 20)
    inv = agl.investigate("Which memory size is most common?", {"computers": table})
    assert inv.result.memory.iloc[0] == 4.5
