import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def orders():
    """Synthetic, and evenly drawn."""
    random, rows = np.random.default_rng(3), 600
    return pd.DataFrame(
        {
            "order_id": np.arange(rows),
            "date": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(random.integers(0, 182, rows), "D"),
            "region": random.choice(["West", "East", "North", "O'Brien"], rows),
            "channel": random.choice(["web", "store"], rows),
            "status": random.choice(["Shipped", "Declined", "Pending"], rows),
            "revenue": random.lognormal(3, 0.8, rows).round(2),
        }
    )
