"""Small random tables in which something changes in March, with the mess of real data."""

import numpy as np
import pandas as pd

import agentgraph_lab as agl

MARCH = pd.Timestamp("2024-03-01")
PERIODS = {"period": ["2024-03-01", "2024-04-01"], "baseline": ["2024-02-01", "2024-03-01"]}
EVENTS = ("vanish", "appear", "scale", "negate", "mix", "empty_day", "twice", "nulls", "outlier")


def ask(question, data, **options):
    return agl.investigate(question, data, model=False, review="none", fresh=True, **options)


def changed_table(seed):
    random = np.random.default_rng(seed)
    days = pd.date_range("2024-02-01", "2024-03-31")
    dates = days.repeat(random.poisson(random.choice([4, 12, 25]), len(days)) + 1)
    count = len(dates)
    table = pd.DataFrame(
        {
            "day": dates,
            "region": random.choice(["West", "East", "North"], count, p=[0.5, 0.3, 0.2]),
            "channel": random.choice(["web", "store", None], count, p=[0.5, 0.35, 0.15]),
            "product": random.choice(["Basic", "Plus", "Pro", "Team"], count),
            "customer": random.integers(0, 150, count),
            "revenue": random.normal(random.choice([100, 100, 10, -50]), 20, count).round(2),
            "units": random.integers(0, 6, count),
        }
    )
    table.loc[table.region == "East", "revenue"] *= 2
    table.loc[random.random(count) < random.choice([0, 0.1]), "revenue"] = np.nan
    # The first is taken in turn, so that a few seeds cover them all.
    for event in [EVENTS[seed % len(EVENTS)], *random.choice(EVENTS, random.integers(3))]:
        table = _after(event, table, random).reset_index(drop=True)
    return table


def _after(event, table, random):
    march = table.day >= MARCH
    column = random.choice(["region", "channel", "product"])
    segment = march & table[column].isin([table[column].iloc[random.integers(len(table))]])
    days = table.day.between(*MARCH + pd.to_timedelta(random.integers(25) + np.r_[0, 3], "D"))
    match event:
        case "vanish":
            return table[~segment]
        case "appear":
            return pd.concat([table, table[segment].assign(**{column: "Fresh"})])
        case "mix":
            return table[~(march & (table.region == "East") & (random.random(len(table)) < 0.7))]
        case "empty_day":
            return table[~days]
        case "twice":
            return pd.concat([table, table[days]])
    rows, factor = {
        "scale": (segment, 2.5),
        "negate": (segment, -1),
        "nulls": (days | segment if random.random() < 0.5 else days, np.nan),
        "outlier": (table.index == random.integers(len(table)), 400),
    }[event]
    return table.assign(revenue=table.revenue.mask(rows, table.revenue * factor))
