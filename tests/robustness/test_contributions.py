"""The causes and "everything else" add up to the change that pandas finds."""

import pytest
from robustness.changed_tables import MARCH, PERIODS, ask, changed_table
from robustness.seeds import seeds

METRICS = {
    "SUM(revenue)": lambda rows: rows.revenue.sum(),
    "COUNT(*)": len,
    "AVG(revenue)": lambda rows: rows.revenue.mean(),
    "SUM(revenue) / SUM(units)": lambda rows: rows.revenue.sum() / rows.units.sum(),
    "COUNT(DISTINCT customer)": lambda rows: rows.customer.nunique(),
}


# Five metrics and nine kinds of event share no factor, so these seeds give every pair.
@pytest.mark.parametrize("seed", seeds(45))
def test_contributions_add_up(seed):
    table = changed_table(seed)
    metric, compute = list(METRICS.items())[seed % len(METRICS)]
    before, now = compute(table[table.day < MARCH]), compute(table[table.day >= MARCH])
    found = ask("Why did it change?", table, params={"metric": metric, **PERIODS}).findings

    overall = found.iloc[0]
    assert (overall.baseline, overall.current) == pytest.approx((before, now))
    rest = found.subject == {"change": "rest"}
    parts = found.contribution[(found.role == "cause") | rest]
    assert parts.sum(skipna=False) == pytest.approx(now - before, abs=1e-9 * abs(before)), found
