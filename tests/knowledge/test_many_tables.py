import pandas as pd

import agentgraph_lab as agl


def test_only_the_tables_that_a_question_needs_are_profiled():
    tables = {f"log_{n}": pd.DataFrame({f"reading_{n}": [1.5, 2.5]}) for n in range(200)}
    tables["countries"] = pd.DataFrame({"id": [1, 2], "name": ["Peru", "Chad"]})
    tables["shops"] = pd.DataFrame({"id": [1, 2, 3], "country_id": [1, 1, 2]})
    tables["orders"] = pd.DataFrame({"shop_id": [1, 2, 3, 3], "revenue": [1.0, 2.0, 4.0, 8.0]})
    inv = agl.investigate("What is the total revenue in Chad?", tables, model=False)
    assert inv.result.iat[0, 0] == 12
    assert set(inv._run.schema) == {"orders", "shops", "countries"}
    assert "too many tables" in inv.answer
