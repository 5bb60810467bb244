"""The statistics that a model can call as steps."""

import pandas as pd
import pytest

from agentgraph_lab.analysis import general

FRAME = pd.DataFrame(
    {"arm": list("aaabbb"), "x": [1, 2, 3, 4, 5, 6], "y": [2.0, 4.0, 6.0, 8.0, 10.0, 112.0]}
)


def test_figures_agree_with_values_worked_out_apart():
    assert general.describe(FRAME, "x").loc[0, ["count", "median", "max"]].tolist() == [6, 3.5, 6]
    assert general.shares(FRAME, "x").loc[0, ["x", "share"]].tolist() == [6, pytest.approx(6 / 21)]
    changes = general.contributions(FRAME, "x", "y")
    assert (changes.change[0], changes.share_of_change.sum()) == (106, pytest.approx(1))
    line = general.correlation(FRAME.head(5), "x", "y").iloc[0]
    assert (line.pearson, line.slope) == pytest.approx((1, 2))
    gap = general.difference(FRAME, "arm", "x").iloc[0]
    # t is 2.776 at 4 degrees of freedom, and the standard error is the root of 2/3.
    assert (gap["difference"], gap.high) == pytest.approx((-3, -3 + 2.776 * 0.8165), abs=1e-3)
    assert general.outliers(FRAME, "y").query("is_outlier").y.tolist() == [112]


def test_unfit_input_is_named():
    with pytest.raises(ValueError, match="exactly two"):
        general.difference(FRAME, "x", "y")
    with pytest.raises(ValueError, match="no column z"):
        general.describe(FRAME, "z")
