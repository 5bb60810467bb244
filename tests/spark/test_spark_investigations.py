"""Spark as a user meets it: by the magic, the command and a workspace, and with a model."""

import json
import logging
from pathlib import Path

import pandas as pd
import pytest
from scripted_model import ScriptedModel, finish, plan, step

import agentgraph_lab as agl
from agentgraph_lab import cli
from agentgraph_lab.knowledge.workspace.access import data_of
from agentgraph_lab.notebook import variables
from agentgraph_lab.settings import Limits

ORDERS = pd.DataFrame({"region": ["East", "West", "West"], "revenue": [1.5, 2.0, 4.0]})
QUESTION = "Total revenue by region"
SECRET = "s3cr3t"


@pytest.fixture(scope="module")
def database(server):
    return server.load({"orders": ORDERS})


@pytest.fixture
def url(server, database):
    """The test's server takes any token, and the client sends one to localhost without TLS."""
    return f"sc://localhost:{server.port}/{database};token={SECRET}"


@pytest.fixture(autouse=True)
def nothing_left_holds_the_token(tmp_path, capfd, caplog, monkeypatch):
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.DEBUG)
    yield
    logged = [record.getMessage() for record in caplog.get_records("call")]
    assert SECRET not in "".join([*capfd.readouterr(), *logged])
    for path in filter(Path.is_file, tmp_path.rglob("*")):
        assert SECRET.encode() not in path.read_bytes(), path


def totals(inv):
    return dict(inv.result.iloc[:, :2].to_numpy())


def test_the_magic_keeps_no_token_and_resumes(url, spark, database):
    namespace = {"url": url, "orders": spark.table(f"{database}.orders")}
    for word in ("url", "orders"):
        inv = agl.investigate(QUESTION, variables.named_data([word], namespace), review="plan")
        again = variables.stored_investigation(inv.id, namespace, Limits()).resume().approve()
        assert totals(again) == {"West": 6.0, "East": 1.5}
        again.export("report.html")
        print(again.to_dict(), again.steps[0].code())


def test_the_command(url, capfd):
    assert cli.main(["ask", QUESTION, "--data", url, "--json"]) == 0
    printed = capfd.readouterr().out
    assert json.loads(printed)["status"] == "done" and SECRET not in printed
    with pytest.raises(SystemExit):
        cli.main(["ask", QUESTION, url])


def test_a_workspace_names_the_token_by_a_variable(url, spark, monkeypatch):
    for data in (url, spark, spark.range(1)):
        with pytest.raises(agl.DataError, match="keeps no Spark session"):
            agl.setup("shop", data, download=False)
    monkeypatch.setenv("SPARK_TOKEN", SECRET)
    agl.setup("shop", url.replace(SECRET, "${SPARK_TOKEN}"), download=False)
    inv = agl.investigate(QUESTION, workspace="shop")
    assert totals(agl.resume(inv.id)) == {"West": 6.0, "East": 1.5}
    print(data_of(agl.Workspace("shop").folder))


def test_a_model_is_told_the_dialect_and_its_query_waits(url, monkeypatch):
    model = ScriptedModel()
    for name, value in model.environment.items():
        monkeypatch.setenv(name, value)
    query = "SELECT region, SIZE(COLLECT_LIST(`revenue`)) AS n FROM orders GROUP BY region"
    model.says(plan(step("by_region", query)), finish(), finish())
    try:
        inv = agl.investigate("List the regions by their orders", url)
        assert (inv.status, inv.step("by_region").status) == ("waiting", "waiting")
        assert inv.approve()["by_region"].n.sum() == len(ORDERS)
        assert "the Spark dialect" in model.prompts[0]
        print(model.prompts)
    finally:
        model.close()
