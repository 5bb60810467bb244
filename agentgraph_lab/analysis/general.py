"""Everyday statistics on any result, for plans that no pattern covers.

Each docstring is how the statistic is described to a model.
"""

import numpy as np
import pandas as pd

# Iglewicz and Hoaglin's cut for the modified z-score.
OUTLYING = 3.5


def describe(frame: pd.DataFrame, value: str) -> pd.DataFrame:
    """Count, mean, standard deviation and percentiles of a column."""
    values = _numbers(frame, value).dropna()
    shares = {"min": 0, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95, "max": 1}
    row = {"count": len(values), "mean": values.mean(), "sd": values.std()}
    return pd.DataFrame([row | {name: values.quantile(q) for name, q in shares.items()}])


def shares(frame: pd.DataFrame, value: str) -> pd.DataFrame:
    """Each row's share of a column's total, and the running share, largest first."""
    values = _numbers(frame, value)
    ranked = frame.assign(share=values / (values.sum() or np.nan), total=values.sum())
    ranked = ranked.sort_values("share", ascending=False, ignore_index=True)
    return ranked.assign(running_share=ranked["share"].cumsum())


def contributions(frame: pd.DataFrame, before: str, after: str) -> pd.DataFrame:
    """Each row's change between two columns of totals, and its share of the whole change."""
    earlier = _numbers(frame, before).fillna(0)
    change = _numbers(frame, after).fillna(0) - earlier
    whole = change.sum()
    table = frame.assign(
        change=change,
        relative_change=change / earlier.abs().replace(0, np.nan),
        share_of_change=change / (whole or np.nan),
        total_change=whole,
    )
    return table.sort_values("change", key=abs, ascending=False, ignore_index=True)


def correlation(frame: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    """Pearson's and Spearman's correlation and the regression line of y on x, with p-values."""
    from scipy import stats

    pairs = pd.DataFrame({"x": _numbers(frame, x), "y": _numbers(frame, y)}).dropna()
    if len(pairs) < 3 or pairs.nunique().min() < 2:
        raise ValueError(f"a correlation needs 3 rows in which {x} and {y} both vary")
    line, ranks = stats.linregress(pairs["x"], pairs["y"]), stats.spearmanr(pairs["x"], pairs["y"])
    row = {"rows": len(pairs), "pearson": line.rvalue, "pearson_p": line.pvalue}
    row |= {"spearman": ranks.statistic, "spearman_p": ranks.pvalue}
    return pd.DataFrame([row | {"slope": line.slope, "intercept": line.intercept}])


def difference(frame: pd.DataFrame, group: str, value: str) -> pd.DataFrame:
    """Welch's test and 95% interval for the means of exactly two groups of independent rows."""
    from scipy import stats

    groups = dict(iter(_numbers(frame, value).dropna().groupby(frame[group])))
    if len(groups) != 2 or min(map(len, groups.values())) < 2:
        raise ValueError(f"{group} must have exactly two values, each with 2 rows or more")
    (first, a), (second, b) = groups.items()
    test = stats.ttest_ind(a.to_numpy(), b.to_numpy(), equal_var=False)
    low, high = test.confidence_interval()
    row = {"first": first, "second": second, "first_mean": a.mean(), "second_mean": b.mean()}
    row |= {"difference": a.mean() - b.mean(), "low": low, "high": high, "p_value": test.pvalue}
    return pd.DataFrame([row])


def outliers(frame: pd.DataFrame, value: str) -> pd.DataFrame:
    """The rows, furthest from the column's median first, with a robust z-score and a flag."""
    values = _numbers(frame, value)
    gap = values - values.median()
    # Where most values are equal the median gap is 0, and the mean gap stands in.
    spread = 1.4826 * gap.abs().median() or 1.2533 * gap.abs().mean() or 1.0
    table = frame.assign(median=values.median(), z=gap / spread)
    table = table.assign(is_outlier=table["z"].abs() > OUTLYING)
    return table.sort_values("z", key=abs, ascending=False, ignore_index=True)


def _numbers(frame: pd.DataFrame, name: str) -> "pd.Series[float]":
    if name not in frame.columns:
        raise ValueError(f"there is no column {name}")
    return frame[name].astype("float64")


FUNCTIONS = (describe, shares, contributions, correlation, difference, outliers)
