"""The guard on words and the check against the schema, neither of which needs a server."""

import pytest

from agentgraph_lab.errors import QueryError, QueryRefused
from agentgraph_lab.knowledge.graph.cypher_check import cypher_defects
from agentgraph_lab.llm.shapes import Repair
from agentgraph_lab.llm.veil import Veil
from agentgraph_lab.sources.neo4j import cypher_text
from agentgraph_lab.sources.neo4j.discovery import Catalogue, Kind, Property
from agentgraph_lab.sources.neo4j.guard import check_words
from agentgraph_lab.sources.neo4j.server import server_of


def kind(*names, count=1):
    return Kind(count, 1, dict.fromkeys(names, Property("text", 1, 1, "a", "a", ())))


PERSON, FILM = frozenset(["Person"]), frozenset(["Film"])
FILMS = Catalogue(
    {"Person": kind("name", "born"), "Film": kind("title"), "Big": kind("seen", count=9)},
    {"RATED": kind("stars"), "KNOWS": kind()},
    frozenset([PERSON, FILM]),
    frozenset([(PERSON, "RATED", FILM), (PERSON, "KNOWS", PERSON)]),
    {},
)


@pytest.mark.parametrize(
    "query",
    [
        "create (n)",
        "MATCH (n) /* note */ SET n.x = 1",
        "MATCH (n) // note\rDELETE n",
        "MATCH (n) RETURN n; MATCH (m) RETURN m",
        "MATCH (n) FOREACH (x IN [1] | CREATE ())",
        "WITH 1 AS x LOAD/**/CSV FROM 'file:///absent' AS row RETURN row",
        "WITH 1 AS x \\u004cOAD CSV FROM 'file:///absent' AS row RETURN row",
        "RETURN 'a\\u0027'",
        "CALL `db`.labels()",
        "RETURN apoc . util.sleep(1)",
        "RETURN `apoc.version`()",
        "USE system SHOW USERS",
        "PROFILE MATCH (n) RETURN n",
    ],
)
def test_refused(query):
    with pytest.raises(QueryRefused):
        check_words(query)


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (n:Set {create: 'DELETE n; //'}) RETURN n.set AS merge ORDER BY merge DESC;",
        "MATCH (n) CALL (n) { RETURN 1 AS one } RETURN duration.between(n.a, n.b), `set` // SET x",
        'RETURN "it\\"s \\u4e2d"',
    ],
)
def test_allowed(query):
    assert check_words(query) is None


@pytest.mark.parametrize(
    ("query", "told"),
    [
        ("MATCH (p:person) RETURN p", "no label person. Did you mean Person"),
        ("MATCH ()-[:RATES|KNOWS]->() RETURN 1", "no relationship type RATES"),
        ("MATCH (f:Film {name: 'x'}) RETURN f", "Film has no property name"),
        ("MATCH (p:Person) MATCH (p)-[r:RATED]->() RETURN r.star", "Did you mean stars"),
        ("MATCH (:Film)-[:KNOWS]-(:Film) RETURN 1", "No such relationship links Film and Film"),
        ("MATCH (f:Film) WHERE (f)-->(:Person) RETURN f", "wrong way"),
        ("MATCH (p:Person) RETURN 'open", "not closed"),
    ],
)
def test_defects(query, told):
    assert told in next(cypher_defects(query, FILMS)).problem


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (f:Film)-[:RATED]-(p:Person)-[:KNOWS*1..2]->(q) RETURN q.anything, '(:No)'",
        "MATCH (x:Film) RETURN x.title AS t UNION MATCH (x) RETURN x.name AS t",
        "MATCH (p:Person) WITH {size: count(p)} AS p RETURN p.size",
        "MATCH (p:Person|Film)-[r]->() WHERE (r:RATED) RETURN p.title, p.born.year",
        "MATCH (p:!Film) RETURN p.name",
    ],
)
def test_sound_queries_pass(query):
    assert list(cypher_defects(query, FILMS)) == []


def test_a_sampled_label_may_have_other_properties():
    (doubt,) = cypher_defects("MATCH (b:Big) RETURN b.rare", FILMS)
    assert not doubt.fatal


def test_values_survive_the_params_line():
    values = {"text": "'}\n\"\\u0027", "many": [{"id": 1}, {"id": "二"}]}
    text = cypher_text.with_params("RETURN $text", values)
    body, read = cypher_text.split_params(text)
    assert read == values and body.strip() == "RETURN $text" and len(body) == len(text)
    with pytest.raises(QueryError, match="not valid JSON"):
        cypher_text.split_params(":params {a: 1} RETURN $a")


def test_made_up_columns_and_hidden_values():
    query = "MATCH (p {born: 1970}) RETURN 4 * 2 AS made, p.born + 1 AS real LIMIT 3"
    assert cypher_text.constant_columns(query) == {"made"}
    assert cypher_text.filter_values(query) == ["1970", "3"]
    veil = Veil()
    hidden = veil.hide('MATCH (p {name: "O\'Neil"}) RETURN p', literals=True)
    assert "Neil" not in hidden
    assert veil.lifted(Repair(query=hidden)).query == "MATCH (p {name: 'O\\'Neil'}) RETURN p"


def test_the_password_goes_only_to_its_own_server(monkeypatch):
    monkeypatch.setenv("NEO4J_URI", "bolt://localhost:1")
    monkeypatch.setenv("NEO4J_PASSWORD", "hunter2")
    monkeypatch.setattr("agentgraph_lab.sources.neo4j.server._driver", lambda uri, auth: auth)
    assert server_of("neo4j://127.0.0.1:1/films").driver == ("neo4j", "hunter2")
    assert server_of("bolt://127.0.0.1:2").driver is None
    own = server_of("bolt://ann:p%40ss@127.0.0.1:2/films")
    assert (own.driver, own.location) == (("ann", "p@ss"), "bolt://ann@127.0.0.1:2/films")
