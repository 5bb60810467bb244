"""Investigations of a real Neo4j server, on a small synthetic graph that was not loaded by us."""

import socket
import threading
import time
from contextlib import suppress

import pandas as pd
import pytest
import small_graph
from neo4j_server import PASSWORD, free_port
from scripted_model import ScriptedModel, finish, mended, plan

import agentgraph_lab as agl
from agentgraph_lab.chain.pattern import Pattern, PatternStep
from agentgraph_lab.cli import main
from agentgraph_lab.errors import Cancelled
from agentgraph_lab.knowledge.workspace.access import add_pattern
from agentgraph_lab.notebook import commands
from agentgraph_lab.sources import open_source
from agentgraph_lab.sources.neo4j import source as source_module

FILMS = """
CREATE (ann:Person:Actor {name: "Ann O'Neil", born: 1970, email: 'ann@example.com'}),
  (bo:Person {name: 'Bo', born: 1980}), (up:Film {title: 'Uphill', out: date('2001-02-03')}),
  (ann)-[:ACTED_IN {roles: ['Guide']}]->(up),
  (bo)-[:RATED {stars: 4, at: datetime('2020-05-06T07:08:00+02:00')}]->(up)
"""
ENDLESS = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b RETURN sum(a % b) AS total"


@pytest.fixture(scope="module")
def films(neo4j):
    neo4j.write(FILMS)
    return neo4j


@pytest.fixture
def model(monkeypatch):
    scripted = ScriptedModel()
    for name, value in scripted.environment.items():
        monkeypatch.setenv(name, value)
    yield scripted
    scripted.close()


class Line:
    """A loopback relay to the server, which can be cut as if the server had died."""

    def __init__(self, port):
        self.target, self.cut_at, self.down = port, None, False
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"bolt://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self.listener.accept()[0]
                far = socket.create_connection(("127.0.0.1", self.target))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, one, other):
        with suppress(OSError):
            while (data := one.recv(65536)) and not self.down:
                other.sendall(data)
                self.down |= self.cut_at is not None and self.cut_at in data
        for end in (one, other):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


def rows(films, query):
    return open_source(films.url).run(query).frame.to_dict("records")


def stored_text(home):
    return b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_labels_and_properties_are_discovered(films):
    tables = open_source(films.url).tables
    assert tables["Person"].columns == {"born": "integer", "email": "text", "name": "text"}
    assert tables["RATED"].columns == {"at": "timestamp", "stars": "integer"}
    assert tables["ACTED_IN"].columns == {"roles": "other"}


def test_nodes_relationships_and_paths_are_tidy(films):
    assert rows(films, "MATCH (f:Film) RETURN f") == [
        {"title": "Uphill", "out": pd.Timestamp("2001-02-03"), "label": "Film"}
    ]
    (rated,) = rows(films, "MATCH ()-[r:RATED]->() RETURN r, 1 AS one")
    assert (rated["r_source"], rated["r_type"], rated["r_target"]) == ("Bo", "RATED", "Uphill")
    assert rated["r_at"] == pd.Timestamp("2020-05-06 07:08")
    walk = "MATCH p = (:Actor)-[*2]-() RETURN p"
    hops = [(row["hop"], row["source"], row["type"]) for row in rows(films, walk)]
    assert hops == [(1, "Ann O'Neil", "ACTED_IN"), (2, "Bo", "RATED")]
    assert (
        rows(films, f"{walk}, 1 AS one")[0]["p"] == "Ann O'Neil -[ACTED_IN]-> Uphill <-[RATED]- Bo"
    )
    assert [row["x"] for row in rows(films, "UNWIND [1, 'a'] AS x RETURN x")] == ["1", "a"]


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (n) DETACH DELETE n",
        "MATCH (n) CALL { WITH n SET n.born = 0 } RETURN n",
        "CALL db.labels()",
        "LOAD CSV FROM 'file:///absent.csv' AS row RETURN row",
        "SHOW TRANSACTIONS",
    ],
)
def test_each_lock_holds_without_the_other(films, query, monkeypatch):
    source = open_source(films.url)
    for lock in ("check_plan", "check_words"):
        with monkeypatch.context() as patch, pytest.raises(agl.QueryRefused):
            patch.setattr(source_module, lock, lambda *_: None)
            source.run(query)


def test_the_transaction_alone_refuses_a_write(films, monkeypatch):
    for lock in ("check_plan", "check_words"):
        monkeypatch.setattr(source_module, lock, lambda *_: None)
    with pytest.raises(agl.QueryRefused):
        open_source(films.url).run("CREATE (:Intruder)")


def test_a_query_is_cut_timed_out_and_cancelled(films):
    source = open_source(films.url)
    assert source.run("UNWIND range(1, 5000) AS n RETURN n", max_rows=10).cut
    with pytest.raises(agl.QueryError, match="ran out of time"):
        source.run(ENDLESS, seconds=0.5)
    cancel = threading.Event()
    threading.Timer(0.5, cancel.set).start()
    with pytest.raises(Cancelled):
        source.run(ENDLESS, cancel=cancel)
    running = "SHOW TRANSACTIONS YIELD currentQuery AS q WHERE q STARTS WITH 'UNWIND'"
    deadline = time.monotonic() + 60
    while films.write(running):
        assert time.monotonic() < deadline


def test_questions_need_no_model_and_the_user_adds_cypher(films):
    inv = agl.investigate("What is the shortest path between Bo and Ann O'Neil?")
    assert "Bo → Uphill ← Ann O'Neil" in inv.answer
    inv.add_step("MATCH (p:Person)\nRETURN p.name AS name, p.born AS born", name="people")
    assert inv.step("people").type == "CypherQuery"
    inv.add_step("SELECT max(born) AS latest FROM people", name="latest")
    inv.edit("people", query="MATCH (p:Actor)\nRETURN p.name AS name, p.born AS born")
    assert inv["latest"]["latest"].tolist() == [1970]
    with pytest.raises(agl.QueryError, match=r"no property bron\. Did you mean born"):
        inv.add_step("MATCH (p:Person) RETURN p.bron")
    with pytest.raises(agl.QueryError, match="takes Cypher"):
        inv.add_step("SELECT * FROM Person")
    assert agl.resume(inv.id)["latest"].equals(inv["latest"])
    inv.edit("path", params={"where": "roles IS NULL"})
    assert "Nothing links" in inv.answer


@pytest.mark.parametrize("question", ["Why did stars fall in May?", "为什么评分下降了？"])
def test_a_question_for_tables_is_told_what_can_be_asked(films, question):
    inv = agl.investigate(question, films.url, review="none")
    assert inv.outcome == "unanswerable" and "add_step()" in inv.answer


def test_cypher_is_kept_in_patterns_and_examples(films, tmp_path):
    inv = agl.investigate("What is within 1 hop of Bo?")
    inv.add_step("MATCH (f:Film) RETURN count(f) AS films", name="films")
    inv.save_pattern("surroundings")
    inv.save_example("films", "How many films are there?")
    again = agl.investigate("What is within 2 hops of Uphill?", pattern="surroundings")
    assert len(again["nearby"]) == 2 and again["films"]["films"][0] == 1
    assert agl.investigate("Describe the graph").goal.pattern == "graph"
    space = agl.setup(tmp_path / "films", films.url, download=False)
    query = "MATCH (p:Person) WHERE p.born > $year RETURN p.name AS name"
    step = PatternStep("young", "CypherQuery", params={"query": query})
    add_pattern(
        space.folder, Pattern("young", "Who is young?", parameters=("year",), steps=(step,))
    )
    own = agl.investigate("Who is young?", workspace=space, pattern="young", params={"year": 1975})
    assert own.result["name"].tolist() == ["Bo"] and '"year": 1975' in own.step("young").query


def test_no_password_is_kept_or_shown(films, home, monkeypatch, tmp_path):
    monkeypatch.setenv("NEO4J_PASSWORD", "wrong-hunter2")
    with pytest.raises(agl.DataError, match="refused the user name or password") as refusal:
        agl.investigate("Describe the graph")
    assert "hunter2" not in str(refusal.value)
    monkeypatch.setenv("SECRET", PASSWORD)
    url = films.url.replace("//", "//neo4j:${SECRET}@")
    space = agl.setup(tmp_path / "films", url, download=False)
    inv = agl.investigate("Describe the graph", workspace=space)
    assert "3 nodes and 2 edges" in agl.resume(inv.id).answer
    assert space.cypher("MATCH (p {born: $year}) RETURN p.name AS n", year=1980)["n"][0] == "Bo"
    assert b"t3st" not in stored_text(tmp_path)
    with pytest.raises(agl.InputError, match="keeps no driver or password"):
        agl.setup(tmp_path / "other", films.url.replace("//", "//neo4j:plain@"))


def test_a_driver_is_passed_again_and_left_open(films):
    with films.driver() as driver:
        inv = agl.investigate("Describe the graph", driver)
        with pytest.raises(agl.InputError, match="your driver"):
            agl.resume(inv.id)
        assert agl.resume(inv.id, driver).answer == inv.answer


def test_a_server_that_is_away_or_dies_loses_no_step(films, model, monkeypatch):
    with pytest.raises(agl.DataError, match="does not answer"):
        open_source(f"bolt://127.0.0.1:{free_port()}")
    line = Line(films.port)
    monkeypatch.setenv("NEO4J_URI", line.url)
    first = {"name": "people", "cypher": "MATCH (p:Person) RETURN count(p) AS people"}
    second = {
        "name": "titles",
        "cypher": "MATCH (f:Film) RETURN f.title AS fatal",
        "inputs": ["people"],
    }
    model.says(plan(first, second), finish())
    line.cut_at = b"AS fatal"
    inv = agl.investigate("List things", review="none")
    assert inv.status == "failed" and "does not answer" in inv.answer
    assert [step.status for step in inv.steps] == ["done", "pending"]
    assert inv.resume()["people"]["people"][0] == 2
    line.cut_at, line.down = None, False
    assert inv.resume().status == "done" and inv["titles"]["fatal"][0] == "Uphill"
    line.listener.close()


def test_a_models_cypher_is_checked_mended_and_waits(films, model):
    wrong = "MATCH (p:Persn)<-[:RATED]-(f:Film) RETURN p.name AS name, 1 / 0 AS stars"
    failing = wrong.replace("Persn", "Person")
    right = "MATCH (p:Person)-[r:RATED]->(f:Film) RETURN p.name AS name, r.stars AS stars"
    model.says(plan({"name": "raters", "cypher": wrong}), mended(failing), mended(right))
    model.says(finish("Bo gave 4 stars."))
    inv = agl.investigate("Who rated a film?", films.url)
    assert "(:Person)-[:RATED]->(:Film)" in model.prompts[0]
    assert "explain-change" not in model.prompts[0] and "t3st" not in model.prompts[0]
    assert inv.pending.kind == "step" and "(p:Person)-[:RATED]->(f:Film)" in inv.steps[0].query
    assert inv.approve().pending.kind == "step"
    assert "Bo gave 4 stars" in inv.approve().answer
    problems = [attempt["problem"] for attempt in inv.steps[0].repair_log]
    for problem, told in zip(problems, ["Did you mean Person", "wrong way", "zero"], strict=True):
        assert told in problem
    assert inv.replay(review="none").result.equals(inv.result)


def test_repairs_end_after_three(films, model):
    model.says(plan({"name": "wipe", "cypher": "MATCH (n) DELETE n"}))
    model.says(*(mended(f"MATCH (n:Nothing{n}) RETURN n") for n in range(3)))
    inv = agl.investigate("Tidy up", films.url)
    assert inv.steps[0].status == "failed" and len(inv.steps[0].repair_log) == 3


def test_a_model_uses_an_algorithm_and_sql_on_its_result(films, model):
    near = {"name": "near", "algorithm": "k_hop", "params": {"start": "bo", "hops": 2}}
    far = {"name": "far", "sql": "SELECT name FROM near WHERE hops = 2"}
    model.says(plan(near, far), finish())
    inv = agl.investigate("Who shares a film with Bo?", films.url, review="none")
    assert inv.result["name"].tolist() == ["Ann O'Neil"]


def test_private_properties_and_values_stay_here(films, model, monkeypatch):
    monkeypatch.setenv("LLM_PRIVATE", "email")
    model.says(plan({"name": "all", "cypher": "MATCH (p:Actor) RETURN p"}), finish())
    inv = agl.investigate("Show the actors", films.url, review="none")
    assert "ann@example.com" in set(inv.result["email"])
    assert not any("example.com" in prompt or "email" in prompt for prompt in model.prompts)


def test_loading_spares_other_data_and_can_be_read_back(films, tmp_path, capsys):
    space = agl.Workspace(small_graph.workspace(tmp_path / "bank"))
    assert main(["graph", "load", "-w", str(space.folder)]) == 0
    assert "PAID" in capsys.readouterr().out
    with pytest.raises(agl.InputError, match="Nothing was changed"):
        agl.load_graph(workspace=space)
    agl.load_graph(workspace=space, replace=True)
    paid = space.cypher("MATCH (:Account {id: 1})-[p:PAID]->() RETURN sum(p.amount) AS paid")
    assert paid["paid"].tolist() == [30] and len(rows(films, "MATCH (p:Person) RETURN p")) == 2
    stored, own = commands.graph({"graph": films.url}, None), commands.graph({}, space)
    assert stored.nodes == own.nodes and set(stored.edges) == set(own.edges)
    question = "Which accounts are within 2 hops of Ann?"
    here, there = (agl.investigate(question, data, workspace=space) for data in (None, films.url))
    assert here.result.equals(there.result) and len(here.result) == 3


def test_an_org_chart_with_second_labels_and_none(films):
    films.clear()
    films.write(
        "CREATE (a:Person:Manager {name: 'Ann'}), (b:Person {name: 'Bo'}), (c:Person {name: 'Cy'}),"
        "(b)-[:REPORTS_TO {since: 2001}]->(a), (c)-[:REPORTS_TO {since: 2009}]->(a),"
        "(b)-[:KNOWS {km: 2}]->(c), (a)-[:OWNS]->()"
    )
    inv = agl.investigate("Which people have the most connections?", films.url)
    assert inv.result["label"].tolist() == ["Person"] * 3
    assert inv.answer.startswith("*Neo4j · ") and "no label are left out" in inv.answer
    inv = agl.investigate("Who reports to Ann?", films.url)
    assert inv.result["name"].tolist() == ["Bo", "Cy"] and "no label" not in inv.answer
    assert inv.ask("Whom does Bo know?").result["name"].tolist() == ["Cy"]
    inv = agl.investigate("Describe the graph", films.url, params={"where": "km > 5"})
    assert inv.result["type"].tolist() == ["REPORTS_TO"] and "on KNOWS alone" in inv.answer
    inv = agl.investigate("Shortest path between Bo and Cy along reports to by since", films.url)
    assert inv.result["total"].tolist() == [0, 2001, 4010]


def test_an_empty_graph_is_told(films):
    films.clear()
    with pytest.raises(agl.DataError, match="holds no nodes"):
        agl.investigate("Describe the graph", films.url)
    films.write(FILMS)
