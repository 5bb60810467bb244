import json

import pytest

import agentgraph_lab as agl
from agentgraph_lab.chain.pattern import Pattern
from agentgraph_lab.knowledge.domain import Example
from agentgraph_lab.knowledge.workspace.access import add_example, add_pattern, domain_of


@pytest.fixture
def space(tmp_path):
    (tmp_path / "workspace.yaml").write_text("version: 1\n")
    return agl.Workspace(tmp_path)


def test_a_pattern_replaces_its_namesake_and_nothing_else(space):
    path = space.folder / "causal_graph.json"
    path.write_text('{"layers": [{"name": "供应"}]}', "utf-8")
    for name, trigger in (("a", "first"), ("b", "second"), ("a", "third")):
        add_pattern(space.folder, Pattern(name, trigger, extends="explain-change"))
    assert [(p.name, p.trigger) for p in domain_of(space.folder).patterns] == [
        ("a", "third"),
        ("b", "second"),
    ]
    assert json.loads(path.read_text("utf-8"))["layers"] == [{"name": "供应"}]


def test_an_example_is_kept_once(space):
    add_example(space.folder, Example("How many?", "SELECT 1"))
    add_example(space.folder, Example("How many?", "SELECT 2"))
    assert domain_of(space.folder).examples == (Example("How many?", "SELECT 2"),)
