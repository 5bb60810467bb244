"""In set-up, a model's proposals are checked, and left for a person to review."""

from scripted_model import Status

import agentgraph_lab as agl
from agentgraph_lab.knowledge.workspace.access import domain_of


def test_descriptions_edges_and_examples_are_proposed(server, shop, tmp_path, home, monkeypatch):
    monkeypatch.setenv("LLM_SHARING", "schema")
    columns = [
        {"name": "amount", "description": "Gross, in euros."},
        {"name": "x", "description": "?"},
    ]

    def edges(body):
        listed = body["messages"][1]["content"].partition("## Metrics\n")[2].splitlines()
        first, second = (line[2:].partition(":")[0] for line in listed[:2])
        return {
            "edges": [
                {"cause": a, "effect": second, "description": "Plausibly."} for a in (first, "luck")
            ]
        }

    queries = {
        "Largest order?": "SELECT MAX(amount) FROM orders",
        "Made up?": "SELECT 42",
        "Inflated?": "SELECT SUM(amount) FROM orders JOIN lines USING (order_id)",
    }
    examples = [{"question": question, "sql": sql} for question, sql in queries.items()]
    server.says({"columns": columns}, "Nonsense.", edges, {"examples": examples})
    domain = domain_of(agl.setup(tmp_path / "shop", shop, download=False).folder)
    assert domain.tables["orders"].columns["amount"].description == "Gross, in euros."
    assert [e.confirmed for e in domain.edges if e.description == "Plausibly."] == [False]
    assert queries.keys() & {example.question for example in domain.examples} == {"Largest order?"}
    assert "West" not in str(server.requests)
    assert len((home / "setup-prompts.jsonl").read_text().splitlines()) == 4


def test_set_up_finishes_when_the_model_fails(server, shop, tmp_path, capsys):
    server.says(Status(401))
    assert domain_of(agl.setup(tmp_path / "shop", shop, download=False).folder).examples
    assert "LLM_API_KEY" in capsys.readouterr().out
    assert len(server.requests) == 1
