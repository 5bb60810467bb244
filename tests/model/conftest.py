import pandas as pd
import pytest
from scripted_model import ScriptedModel


@pytest.fixture
def server(monkeypatch):
    """A scripted model, configured as a user would configure a real one."""
    model = ScriptedModel()
    for name, value in model.environment.items():
        monkeypatch.setenv(name, value)
    yield model
    model.close()


@pytest.fixture
def shop():
    """Synthetic: orders of 100, 200 and 400, with 3, 2 and 1 lines."""
    return {
        "orders": pd.DataFrame(
            {
                "order_id": [1, 2, 3],
                "placed": pd.to_datetime(["2024-01-05", "2024-02-10", "2024-03-15"]),
                "region": ["West", "East", "West"],
                "email": ["ann@example.com", "bo@example.com", "cy@example.com"],
                "amount": [100.0, 200.0, 400.0],
            }
        ),
        "lines": pd.DataFrame(
            {
                "line_id": range(11, 17),
                "order_id": [1, 1, 1, 2, 2, 3],
                "product": ["pen", "ink", "pad", "pen", "ink", "pen"],
                "units": [1, 2, 3, 4, 5, 6],
            }
        ),
    }
