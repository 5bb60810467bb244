import pandas as pd
from small_bank import CYCLE, RING, ask, bank, leads

import agentgraph_lab as agl

SPLIT = [("A210", "A211", 9200 + 90 * n, 70 + n) for n in range(7)]
CHANNELS = {True: "card", False: "giro"}


def test_the_findings_are_the_same_on_neo4j(neo4j):
    data = {"transfers": bank(*CYCLE, *SPLIT).iloc[1500:].assign(currency="EUR")}
    data["transfers"]["channel"] = data["transfers"]["receiver"].eq("Shop").map(CHANNELS)
    agl.load_graph(data, replace=True)
    for question in (
        "Screen all accounts, ignoring card payments",
        "Where did the money from A100 go in February?",
    ):
        here, there = ask(question, data), ask(question, neo4j.url)
        assert ("cycle", set(RING)) in leads(there)
        columns = ["role", "subject", "members", "current", "summary"]
        pd.testing.assert_frame_equal(there.findings[columns], here.findings[columns])
    rank = there.findings.query("kind == 'flow'")["rank"].iloc[0]
    assert there.rows(rank)["amount"].tolist() == [leg[2] for leg in CYCLE]
    there.edit("round_2", params={"exclude": ["A101"]})
    assert leads(there) == [("pass_through", set(RING) - {"A101"})]
    assert "A100" in ask("Trace A1O0", neo4j.url).answer
