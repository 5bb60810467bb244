import json
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from engine.test_outputs import run_all
from workspace import shop

import agentgraph_lab as agl
from agentgraph_lab.analysis.causal.lead_lag import precedences
from agentgraph_lab.cli import main
from agentgraph_lab.knowledge.domain import CausalEdge, Example, Metric
from agentgraph_lab.knowledge.setup import Proposer, running
from agentgraph_lab.knowledge.workspace.access import data_of, domain_of


def set_up(name="shop", data=None, proposer=None, **options):
    with patch.object(running, "Proposer", lambda: proposer or Proposer()):
        return agl.setup(name, data, download=False, **options)


def texts(workspace):
    return {path.name: path.read_bytes() for path in workspace.folder.glob("*.*")}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AGENTGRAPH_HOME", str(tmp_path_factory.mktemp("home")))
        set_up(folder / "shop", shop.database(folder / "shop.sqlite"))
    return folder


@pytest.fixture
def space(project, tmp_path):
    """The project is moved, as a clone would be."""
    shutil.copytree(project, tmp_path, dirs_exist_ok=True)
    return agl.Workspace("shop")


def test_introspection_finds_keys_joins_and_profiles(space):
    assert data_of(space.folder) == {"shop": str(space.folder / "../shop.sqlite")}
    orders = json.loads((space.folder / "profile.json").read_text())["tables"]["orders"]
    assert orders["key"] == ["order_id"]
    assert orders["joins"] == [
        {
            "columns": ["customer_id"],
            "to": "customers",
            "cardinality": "many-to-one",
            "match_rate": 1,
        }
    ]
    assert sorted(orders["columns"]["channel"]["common_values"]) == ["store", "web"]
    assert domain_of(space.folder).tables["orders"].columns["qty"].synonyms == ("quantity",)


def test_examples_cover_every_metric_and_join_and_are_right(space):
    results = {e.question: space.sql(e.query) for e in domain_of(space.folder).examples}
    assert set(space.metrics().name) <= {name for frame in results.values() for name in frame}
    frames = shop.frames()
    orders = frames["orders"].merge(frames["customers"])
    by_region = results["How many orders are there by customer region?"]
    assert dict(by_region.to_numpy()) == orders.region.value_counts().to_dict()
    monthly = orders.groupby(orders.ordered_at.dt.month).amount.sum()
    by_month = results["What is the total amount by month?"].total_amount
    assert list(by_month) == pytest.approx(list(monthly))


def test_an_edge_is_proposed_from_history_and_waits_to_be_confirmed(space):
    edges = space.edges().set_index(["cause", "effect"])
    assert not edges.confirmed.any()
    assert tuple(edges.loc["total_visits", "order_count"][["sign", "lag_days"]]) == ("+", 3)
    assert "total_visits" not in edges.index.get_level_values("effect")
    space.confirm_edge("total_visits", "order_count", lag_days=5)
    assert list(space.edges().query("confirmed").lag_days) == [5]


def test_a_shared_trend_and_week_propose_no_edge():
    random, days = np.random.default_rng(0), np.arange(400)
    series = {n: days / 50 + 3 * ((days + n) % 7 == 0) + random.normal(size=400) for n in range(8)}
    assert precedences(pd.DataFrame(series)) == []


def test_a_rerun_keeps_edits_deletions_and_comments(space):
    path = space.folder / "schema.yaml"
    text = path.read_text().replace("One row for each customer.", "'Buyers'  # says sales")
    path.write_text(text.replace("        synonyms: [quantity]\n", ""))
    space.drop_metric("total_quantity")
    space.set_metric("total_amount", sql="sum(amount) / 100")
    space.reject_edge("total_visits", "order_count")
    auto = space.folder / "few_shots_auto.json"
    content = json.loads(auto.read_text())
    deleted = content["examples"].pop(0)["question"]
    content["examples"][0]["query"] += " LIMIT 2"
    auto.write_text(json.dumps(content))
    before = texts(space)

    set_up("shop", "shop.sqlite")
    space.drop_metric("total_quantity")
    space.reject_edge("total_visits", "order_count")
    after = texts(space)
    assert [after[n] == before[n] for n in ("schema.yaml", "causal_graph.json")] == [True, True]
    queries = {example.question: example.query for example in domain_of(space.folder).examples}
    assert deleted not in queries
    assert queries[content["examples"][0]["question"]].endswith("LIMIT 2")
    assert "100" in queries["What is the total amount?"]
    assert not any("total quantity" in question for question in queries)


def test_it_goes_on_from_the_table_at_which_it_stopped(capsys):
    class Interrupted(Proposer):
        def __init__(self, at):
            self.at, self.asked = at, []

        def meaning(self, table, survey):
            if table.name == self.at:
                raise KeyboardInterrupt
            self.asked.append(table.name)
            return super().meaning(table, survey)

    with pytest.raises(KeyboardInterrupt):
        set_up("shop", shop.frames(), proposer=Interrupted("traffic"))
    capsys.readouterr()
    again = Interrupted(None)
    space = set_up("shop", shop.frames(), proposer=again)
    assert again.asked == ["traffic"]
    assert "Introspect       up to date" in capsys.readouterr().out
    assert {"total_amount", "total_visits"} <= set(space.metrics().name)
    before = texts(space)
    assert main(["setup", "shop", "--stage", "graph", "--no-download"]) == 0
    printed = capsys.readouterr().out
    assert "to review" in printed
    assert "Enrich" not in printed
    assert texts(space) == before


def test_nothing_that_a_proposer_gives_is_trusted(space, capsys):
    class Careless(Proposer):
        def metrics(self, table, survey):
            sql = {"bad": "sum(nothing)", "loose": "amount", "largest": "max(amount)"}
            return {name: Metric("orders", text) for name, text in sql.items()}

        def edges(self, survey):
            return [CausalEdge("largest", "total_amount"), CausalEdge("bad", "total_amount")]

        def examples(self, survey):
            return [Example(text, text) for text in ("SELECT 42", "DROP TABLE orders")]

    set_up(proposer=Careless())
    assert {"bad", "loose", "largest"} & set(space.metrics().name) == {"largest"}
    assert list(space.edges().query("cause in ('bad', 'largest')").confirmed) == [False]
    assert not domain_of(space.folder).examples
    assert "bad is left out" in capsys.readouterr().out


def test_frames_serve_a_later_process():
    orders = shop.frames()["orders"].rename(columns={"amount": "销售额", "qty": "a.b"})
    set_up("商店", {"Order Lines": orders.set_index("ordered_at")}).check()
    question = "Why did 销售额 change in March?"
    command = (
        f"from agentgraph_lab.cli import main; main(['ask', {question!r}, '-w', '商店', '--json'])"
    )
    done = subprocess.run([sys.executable, "-c", command], capture_output=True, check=True)
    march = orders[orders.ordered_at.dt.month == 3]["销售额"].sum()
    assert json.loads(done.stdout)["findings"][0]["current"] == pytest.approx(march)


def test_no_secret_is_written(tiny, monkeypatch):
    with pytest.raises(agl.DataError) as caught:
        set_up("new", "postgresql://me:s3cret@db.invalid/shop")
    assert "s3cret" not in str(caught.value)
    with pytest.raises(agl.InputError, match="ORDERS is not set"):
        set_up("new", {"orders": "${ORDERS}"})
    assert not Path("new").exists()
    monkeypatch.setenv(
        "ORDERS", str(shutil.copy(tiny.folder / "orders.csv", Path.cwd() / "s3cret"))
    )
    written = b"".join(texts(set_up("new", {"orders": "${ORDERS}"})).values())
    assert b"${ORDERS}" in written
    assert b"s3cret" not in written


def test_a_workspace_written_by_hand_is_only_added_to(tiny):
    lines = (tiny.folder / "schema.yaml").read_text("utf-8").splitlines()
    set_up(tiny).check()
    now = iter((tiny.folder / "schema.yaml").read_text("utf-8").splitlines())
    assert all(line in now for line in lines)
    assert "total_amount" not in list(tiny.metrics().name), "revenue is that already"
    queries = {example.question: example.query for example in domain_of(tiny.folder).examples}
    assert tiny.sql(queries["What is the profit?"]).profit[0] == 240, "with no test order"
    by_country = tiny.sql(queries["How many orders are there by customer country?"])
    assert dict(by_country.to_numpy()) == {"NO": 2, "SE": 1}


def test_the_notebook_finds_the_region_through_a_join(tmp_path):
    (run,) = run_all("04-your-own-database.ipynb", tmp_path)
    assert run.outcome == "answered"
    assert "West" in "".join(span.text for span in run.answer)
