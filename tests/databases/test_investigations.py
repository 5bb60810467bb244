"""A database in each place that takes data, and its password in none of what they leave."""

import json
import logging
import zipfile
from pathlib import Path

import nbformat
import pytest
import sqlalchemy
import tables
from faulty_line import FaultyLine
from IPython.core.error import UsageError
from scripted_model import ScriptedModel, finish, plan, step

import agentgraph_lab as agl
from agentgraph_lab import cli
from agentgraph_lab.knowledge.workspace.access import data_of
from agentgraph_lab.notebook import arguments, variables
from agentgraph_lab.settings import Limits
from agentgraph_lab.sources.database import state

# The part of the password that is spelt alike in a URL and out of one.
SECRET = "t3st"
ORDERS = tables.orders()


@pytest.fixture(scope="module")
def shop(new_database):
    return new_database({"orders": ORDERS})


@pytest.fixture(autouse=True)
def nothing_left_holds_the_password(tmp_path, capfd, caplog):
    caplog.set_level(logging.DEBUG)
    yield
    assert SECRET not in "".join(
        [*capfd.readouterr(), *(r.getMessage() for r in caplog.get_records("call"))]
    )
    for path in filter(Path.is_file, tmp_path.rglob("*")):
        contents = [path.read_bytes()]
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                contents = [archive.read(name) for name in archive.namelist()]
        assert path.name in (".env", "own.ipynb") or SECRET.encode() not in b"".join(contents), path


def first_cause(inv):
    return tables.causes(inv).iloc[0].subject


def test_an_investigation_with_its_rows_edits_replay_and_exports(shop):
    inv = agl.investigate(tables.QUESTION, shop.url)
    assert first_cause(inv) == {"region": "West", "channel": "web"}
    assert set(inv.rows(tables.causes(inv).iloc[0]["rank"]).region) == {"West"}
    assert first_cause(inv.replay()) == first_cause(inv.replay(ORDERS)) == first_cause(inv)
    first = next(one for one in inv.steps if one.type == "SqlQuery")
    before = inv[first.name]
    inv.edit(first.id, query=f"-- 100% :mine\n{first.query};")
    assert inv.status == "done"
    assert inv[first.name].equals(before)
    for suffix in ("html", "md", "xlsx"):
        inv.export(f"report.{suffix}")
    print(inv, inv._snapshot(), inv.to_dict(), inv.audit.to_csv(), inv._repr_mimebundle_())


def test_a_table_with_types_of_the_servers_own_is_described(db):
    own = db.pick("json DEFAULT '{}', ADD spot point", "json, ADD made year DEFAULT 2024")
    db.execute(f"ALTER TABLE items ADD extra {own}")
    assert "There are 3 rows and 4 columns" in agl.investigate("Summarize items", db.url).answer


def test_a_lost_connection_keeps_the_work_and_resume_finishes_it(shop, monkeypatch):
    whole = agl.investigate(tables.QUESTION, shop.url)
    last = [one for one in whole.steps if one.type == "SqlQuery"][-1].query.encode()
    with FaultyLine(shop.url) as line:
        line.drops = lambda sent: last in sent
        inv = agl.investigate(tables.QUESTION, line.url)
        assert inv.status == "failed"
        assert "does not answer" in inv.answer and "resume()" in inv.answer
        done = [one.query for one in inv.steps if one.type == "SqlQuery" and one.status == "done"]
        assert done
        sent = []
        line.drops = sent.append
        with pytest.raises(agl.DataError, match="set DATABASE_URL"):
            agl.resume(inv.id)
        monkeypatch.setenv("DATABASE_URL", line.url)
        assert agl.resume(inv.id).answer == whole.answer
        assert last in b"".join(sent)
        assert not any(query.encode() in b"".join(sent) for query in done)


def test_a_models_query_waits_for_approval(shop, monkeypatch):
    model = ScriptedModel()
    for name, value in model.environment.items():
        monkeypatch.setenv(name, value)
    query = "SELECT region, COUNT(*) AS n FROM orders GROUP BY region"
    model.says(plan(step("by_region", query)), finish(), finish())
    try:
        inv = agl.investigate("List the regions by their orders", shop.url)
        assert (inv.status, inv.step("by_region").status) == ("waiting", "waiting")
        assert inv.approve()["by_region"].n.sum() == len(ORDERS)
        assert f"the {shop.pick('PostgreSQL', 'MySQL')} dialect" in model.prompts[0]
        print(model.prompts)
    finally:
        model.close()


def test_an_approval_holds_only_on_the_server_that_it_was_given_for(new_database):
    first, other = (new_database({"items": ORDERS.head(50)}).url for _ in range(2))
    driver = "+psycopg:" if first.startswith("postgres") else "+pymysql:"
    engines = [sqlalchemy.create_engine(url.replace(":", driver, 1)) for url in (first, other)]

    def ask(data):
        return agl.investigate("What is the total revenue?", data, review="plan")

    for own, foreign in ((first, other), engines):
        inv = ask(own).approve()
        assert (ask(own).status, inv.replay(own).status) == ("done", "done")
        assert inv.replay(foreign).status == "waiting"
        assert agl.resume(inv.id, foreign).status == "waiting"
        agl.delete(agl.history().id)
        ask(own).approve(rest=True)
        elsewhere = ask(foreign)
        assert (elsewhere.status, list(elsewhere.audit.action)) == ("waiting", ["started"])
        assert elsewhere.approve().status == "done"
    for engine in engines:
        engine.dispose()


def test_writes_elsewhere_do_not_make_a_model_start_over(db, monkeypatch):
    monkeypatch.setattr(state, "MOST_TABLES", 0)
    db.execute("CREATE TABLE noise (a int)")
    model = ScriptedModel()
    for name, value in model.environment.items():
        monkeypatch.setenv(name, value)
    then = {"reasoning": "More.", "decision": "continue"}
    model.says(
        plan(step("total", "SELECT SUM(id) AS n FROM items")),
        then | {"steps": [step("most", "SELECT MAX(id) AS n FROM items")]},
        finish(),
    )
    try:
        inv = agl.investigate("List the items by their worth", f"{db.url}?tables=items")
        for _ in range(2):
            db.execute("INSERT INTO noise VALUES (1)")
            inv.approve()
        assert (inv.status, inv["most"].n[0], len(model.requests)) == ("done", 3, 3)
    finally:
        model.close()


def test_a_workspace_names_the_password_by_a_variable(shop):
    with pytest.raises(agl.DataError, match="keeps no engine or password"):
        agl.setup("shop", shop.url, download=False)
    Path(".env").write_text("SHOP_PASSWORD='t3st/p@ss:w#rd%41'\n")
    url = f"{shop.kind}://tester:${{SHOP_PASSWORD}}@127.0.0.1:{shop.port}/{shop.name}"
    agl.setup("shop", url, download=False)
    workspace = agl.Workspace("shop")
    assert workspace.sql("SELECT COUNT(*) FROM orders").iat[0, 0] == len(ORDERS)
    inv = agl.investigate(tables.QUESTION, workspace="shop")
    assert first_cause(agl.resume(inv.id)) == {"region": "West", "channel": "web"}
    print(data_of(workspace.folder))


def test_the_command(shop, capfd):
    assert cli.main(["ask", tables.QUESTION, "--data", shop.url, "--json"]) == 0
    printed = capfd.readouterr().out
    assert json.loads(printed)["status"] == "done" and SECRET not in printed
    assert cli.main(["ask", tables.QUESTION, "--data", shop.url, shop.url.rpartition("/")[0]])
    with pytest.raises(SystemExit):
        cli.main(["ask", tables.QUESTION, shop.url])
    cell = nbformat.v4.new_code_cell(f"url = {shop.url!r}", execution_count=1)
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), "own.ipynb")
    assert cli.main(["report", "own.ipynb", "--code", "-o", "own.html"]) == 0
    assert "tester:***@" in Path("own.html").read_text()


def test_the_magic_finds_the_url_or_engine_again_among_the_variables(shop):
    driver = shop.pick("+psycopg://", "+pymysql://")
    namespace = {"url": shop.url, "db": sqlalchemy.create_engine(shop.url.replace("://", driver))}
    for word in ("db", "url", shop.url):
        inv = agl.investigate(tables.QUESTION, variables.named_data([word], namespace))
        again = variables.stored_investigation(inv.id, namespace, Limits()).resume()
        assert first_cause(again) == {"region": "West", "channel": "web"}
    with pytest.raises(UsageError) as caught:
        arguments.parse_investigate(f"--review {shop.url}")
    assert SECRET not in str(caught.value)
