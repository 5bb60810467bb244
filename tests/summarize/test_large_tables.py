import numpy as np
import pandas as pd

import agentgraph_lab as agl
from agentgraph_lab.steps.summarize import plain


def test_a_description_from_counts_is_the_same_as_from_rows(monkeypatch):
    random = np.random.default_rng(0)
    price = np.where(random.random(503) < 0.1, np.nan, random.gamma(2, 20, 503).round(1))
    table = pd.DataFrame({"price": price, "units": random.integers(1, 9, 503), "value": price * 2})

    def described():
        return agl.investigate("Describe this data", table, model=False, fresh=True).steps[0]

    by_rows = described()
    monkeypatch.setattr(plain, "QUANTILES_HELD_TO_ROWS", 0)
    by_counts = described()
    assert "QUANTILE" in by_rows.query and "QUANTILE" not in by_counts.query
    pd.testing.assert_frame_equal(by_counts.df, by_rows.df)
