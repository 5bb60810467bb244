import pandas as pd
import pytest
from tables import QUESTION, orders

import agentgraph_lab as agl
from agentgraph_lab.steps import tool as registry

ORDERS = {"orders": orders()}
REGIONS = "SELECT region, channel FROM orders GROUP BY 1, 2 ORDER BY 1, 2"
OF_REGIONS = {"region": {"step": "regions", "column": "region"}}


@pytest.fixture
def inv():
    return agl.investigate(QUESTION, ORDERS).add_step(REGIONS, name="regions")


def test_a_tool_is_called_once_for_each_value_and_never_again_on_resume(inv):
    calls = []

    @agl.tool
    def outages(region: str, since: str, token: str = "s3cret") -> dict | None:
        """Outages of the web shop."""
        calls.append((region, since))
        return {"hours": 9, "tickets": [1, "a"]} if region == "West" else None

    inv.add_step(outages, params=OF_REGIONS | {"since": "2024-03-01"})
    inv.add_step("SELECT region FROM outages WHERE hours > 0", name="hit")
    assert list(inv["hit"].region) == ["West"]
    assert inv["outages"].tickets.iloc[-1] == '[1, "a"]'
    assert calls == [(name, "2024-03-01") for name in ("East", "North", "South", "West")]
    known = registry.tools()["outages"]
    assert known.signature == "outages(region: str, since: str, token: str = ...) -> dict | None"
    assert known.description == "Outages of the web shop."
    assert "add_step('outages', params=" in inv.decisions_code()

    inv.save_pattern("with-outages")
    agl.investigate("Why did revenue change in January?", ORDERS)
    assert calls[-1] == ("West", "2024-01-01")

    registry._TOOLS.clear()
    pd.testing.assert_frame_equal(agl.resume(inv.id, ORDERS)["outages"], inv["outages"])
    missing = agl.investigate("Why did revenue change in February?", ORDERS)
    assert missing.status == "done"
    assert "not registered in this process" in missing.step("outages").error


def test_an_exception_fails_only_its_step(inv):
    service = {"up": True}

    @agl.tool(name="sizes")
    def count(frame):
        if not service["up"]:
            raise ConnectionError("the service is down")
        return frame.groupby("region").size()

    inv.add_step("sizes", params={"frame": {"step": "regions"}})
    assert inv["sizes"].values.tolist()[0] == ["East", 3]
    service["up"] = False
    again = inv.replay()
    assert again.step("sizes").status == "failed"
    assert again.outcome == "answered"
    assert "sizes raised ConnectionError: the service is down" in again.answer


def test_a_wrong_call_says_what_is_wrong_and_adds_nothing(inv):
    agl.tool(name="echo")(lambda region: region)
    steps = len(inv.steps)
    for called, params, cause in (
        ("absent", {}, "absent is not registered.*Registered: echo"),
        ("echo", {}, "missing a required argument: 'region'"),
        ("echo", {"region": {"step": "regions", "column": "x"}}, "no column"),
        ("echo", {"region": {"step": "nowhere"}}, "no step 'nowhere'"),
        ("SELECT 1", {}, "either a query"),
    ):
        with pytest.raises(agl.AgentGraphError, match=cause):
            inv.add_step(called, params=params)
    assert len(inv.steps) == steps
    with pytest.raises(agl.InputError, match="by keyword"):
        agl.tool(name="any")(lambda *values: values)
