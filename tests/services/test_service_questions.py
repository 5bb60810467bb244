import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from simulated_shop import SPIKE, ask, ranked, shop, simulate

import agentgraph_lab as agl
from agentgraph_lab.knowledge.domain import Domain
from agentgraph_lab.knowledge.reading.asked import Asked
from agentgraph_lab.knowledge.understanding import understand
from agentgraph_lab.patterns import read_question
from agentgraph_lab.sources import open_source


def read(question, data=None, **params):
    source, schema = understand(open_source(data or shop()), Domain())

    def query(tree):
        return source.run(source.render(tree)).frame

    return read_question(Asked(question, schema, query, params))


def wide():
    table = shop()["metrics"].pivot(index=["time", "service"], columns="metric", values="value")
    return table.reset_index().rename_axis(columns=None)


@pytest.mark.parametrize(
    ("question", "cause", "fault"),
    [
        ("Why was storefront slow at 06:40?", "search", "short of memory"),
        ("Why is checkout failing?", "inventory", "failing requests"),
        ("What went wrong at 11:45?", "catalog", "delay in the network"),
        ("Why did checkout latency spike at 14:05?", "fraud-check", "short of CPU"),
    ],
)
def test_each_planted_fault_is_found(question, cause, fault):
    inv = ask(question, workspace="microservices")
    assert (inv.outcome, ranked(inv, "cause")) == ("answered", [cause])
    assert fault in inv.findings["summary"][1]


def test_the_workspace_holds_what_its_simulation_gives():
    folder = agl.Workspace("microservices").folder
    for name, table in simulate().items():
        stored = pd.read_parquet(folder / "data" / f"{name}.parquet")
        pd.testing.assert_frame_equal(stored, table, check_dtype=False)


def test_the_chain_is_the_search_and_an_edit_changes_the_ranking():
    inv = ask(SPIKE, shop())
    assert inv.step("round_2").params["services"] == ["fraud-check", "ledger-db"]
    assert inv.step("other_services").status == "dead_end"
    assert inv.findings["members"][1] == ["checkout", "payments", "fraud-check"]
    assert "changed at 02:58 (v9)" in inv.answer
    assert set(inv.rows(2)["service"]) == {"fraud-check"}
    assert inv.step("symptom").figure and inv.step("samples").figure

    inv.edit("round_2", params={"exclude": ["fraud-check"]})
    assert ranked(inv)[0] == "payments" and "fraud-check" not in ranked(inv)
    assert inv.outcome == "inconclusive"


@pytest.mark.parametrize(
    "params", [{"services": ["ledger-db"]}, {"where": "service <> 'fraud-check'"}]
)
def test_a_service_edited_out_does_not_come_back(params):
    inv = ask(SPIKE, shop()).edit("round_2", params=params)
    assert "fraud-check" not in ranked(inv) and not ranked(inv, "cause")


def test_follow_ups_keep_the_period():
    inv = ask(SPIKE, shop())
    for question in ("What is wrong with payments?", "payments 出了什么问题？"):
        sequel = inv.ask(question)
        assert sequel.goal.params["service"] == "payments"
        assert sequel.goal.params["period"] == inv.goal.params["period"]
    for question in ("average value by service", "What is the average value by service?"):
        assert len(inv.ask(question).result) == 16
    assert ranked(inv.replay()) == ranked(inv)


def test_a_saved_pattern_still_follows_the_calls():
    ask(SPIKE, shop()).save_pattern("slow checkout")
    inv = ask("Why did gateway latency spike at 03:01?", shop(), pattern="slow checkout")
    assert inv.findings["members"][1] == ["gateway", "checkout", "payments", "fraud-check"]


def test_a_calm_time_has_no_cause():
    inv = ask("Why did checkout latency spike at 02:00?", shop())
    assert (inv.outcome, ranked(inv, "cause")) == ("nothing_unusual", [])


def test_a_symptom_that_nothing_explains_is_inconclusive():
    data = shop("checkout", "slow")
    inv = ask(SPIKE, {name: data[name] for name in ("metrics", "calls")})
    assert (inv.outcome, ranked(inv, "cause"), ranked(inv)[0]) == ("inconclusive", [], "checkout")


def flat():
    table = shop()["metrics"].pivot(index="time", columns=["service", "metric"], values="value")
    table.columns = [f"{service}_{metric}" for service, metric in table.columns]
    return table.reset_index().assign(time=lambda t: t["time"].dt.as_unit("s").astype("int64"))


def scraped():
    table = shop()["metrics"]
    offsets = pd.to_timedelta(table["service"].str.len() * 3, "s")
    table = table.assign(time=(table["time"] + offsets).dt.tz_localize("UTC"))
    return table.set_axis(["Timestamp", "App Name", "KPI", "Reading"], axis=1)


def spans():
    rows = []
    for trace, (caller, callee) in enumerate(shop()["calls"].to_numpy()):
        rows += [(f"t{trace}", "a", None, caller), (f"t{trace}", "b", "a", callee)]
    return pd.DataFrame(rows, columns=["traceId", "spanId", "parentSpanId", "serviceName"])


@pytest.mark.parametrize(
    "data",
    [
        lambda: {"m": wide(), "edges": shop()["calls"].set_axis(["source", "target"], axis=1)},
        lambda: {"m": flat(), "traces": spans()},
        lambda: {"m": scraped(), "calls": shop()["calls"]},
        lambda: {"m": wide(), "uses": shop()["calls"].set_axis(["node_a", "node_b"], axis=1)},
    ],
    ids=["wide", "a column a series, and spans", "own names and offsets", "any edge list"],
)
def test_other_layouts_give_the_same_cause(data):
    inv = ask(SPIKE, data())
    assert ranked(inv, "cause") == ["fraud-check"]
    assert inv.findings["members"][1] == ["checkout", "payments", "fraud-check"]


def test_with_no_call_graph_the_metrics_alone_are_ranked(tmp_path):
    with closing(sqlite3.connect(tmp_path / "m.db")) as database:
        shop()["metrics"].to_sql("metrics", database, index=False)
    inv = ask(SPIKE, tmp_path / "m.db")
    assert ranked(inv)[0] == "fraud-check" and "no call graph" in list(inv.findings["label"])


def test_a_name_stays_text():
    odd = {"fraud-check": "O'Brien <img src=x>"}
    inv = ask(SPIKE, {name: table.replace(odd) for name, table in shop().items()})
    assert ranked(inv, "cause") == list(odd.values()) and "<img" not in inv.answer


def test_neo4j_gives_the_call_graph(neo4j):
    neo4j.write(
        "UNWIND $calls AS c MERGE (a:Service {name: c[0]}) MERGE (b:Service {name: c[1]}) "
        "MERGE (a)-[:CALLS]->(b) MERGE (t:Team {name: 'shop'}) MERGE (t)-[:OWNS]->(a)",
        calls=shop()["calls"].to_numpy().tolist(),
    )
    inv = ask(SPIKE, shop() | {"calls": neo4j.url})
    assert inv.findings["members"][1] == ["checkout", "payments", "fraud-check"]
    assert len(inv["calls"]) == len(shop()["calls"])


@pytest.mark.parametrize(
    ("question", "service", "symptom"),
    [
        ("Why is checkout so slow?", "checkout", "latency_ms"),
        ("What caused the checkout service's 5xx errors at 3am?", "checkout", "error_rate"),
        ("Root cause for the Fraud Check alert at 2025-06-03T03:00:00Z", "fraud-check", None),
        (
            "payment is timing out since 03:00 UTC, which service is to blame?",
            "payments",
            "error_rate",
        ),
        ("Did payments cause the checkout latency on 3 June at 03:00?", "checkout", "latency_ms"),
        ("Why did cpu_percent of fraud-check jump around 3:00?", "fraud-check", "cpu_percent"),
        ("checkout p99 spiked at 03:00", "checkout", "latency_ms"),
        ("What happened to checkout today?", "checkout", None),
        ("Something is off with checkout. Which microservice is the problem?", "checkout", None),
        ("Diagnose the incident", "gateway", None),
        ("为什么 checkout 在3点延迟升高？", "checkout", "latency_ms"),
    ],
)
def test_service_symptom_and_time_are_read(question, service, symptom):
    goal = read(question)
    assert goal.pattern == "service-root-cause"
    assert (goal.params["service"], goal.params.get("symptom")) == (service, symptom)
    assert goal.params["period"][0] == "2025-06-03T03:00:00"
    assert not [note for note in goal.notes if note.key == "services.unused"]
    assert read(question, **goal.params).params == goal.params


@pytest.mark.parametrize(
    ("question", "key"),
    [
        ("Why did chekout latency spike?", "services.no_such_service"),
        ("Why is the db slow?", "services.which_service"),
        ("Why did checkout disk use spike?", "services.no_such_metric"),
        ("Why was checkout slow on 1 May 2024?", "services.no_such_time"),
    ],
)
def test_what_cannot_be_grounded_is_asked(question, key):
    assert read(question).text.key == key


@pytest.mark.parametrize("params", [{"service": "nope"}, {"metric": "nope"}, {"step": "x"}])
def test_a_bad_parameter_is_named(params):
    with pytest.raises(agl.InputError, match=next(iter(params))):
        read(SPIKE, **params)


def test_ordinary_questions_stay_with_their_patterns():
    log = wide()[["time", "service", "latency_ms"]].assign(browser=["a", "b"] * 1600)
    for question, data in [
        ("What is the average latency_ms by service?", {"m": wide()}),
        ("What is the trend of latency_ms?", {"m": wide()}),
        ("Why did requests_per_s fall at 03:00?", {"m": wide()}),
        ("What drives latency_ms?", {"m": wide()}),
        ("Why is latency_ms higher for checkout than for cart?", {"m": wide()}),
        ("Why did latency_ms rise at 03:00?", {"requests": log}),
    ]:
        assert read(question, data).pattern != "service-root-cause", question
