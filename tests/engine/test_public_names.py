"""What a release promises for ever. A name may be added here, and none changed or removed."""

import argparse
import inspect
import re
from dataclasses import fields
from pathlib import Path

import pytest
from tables import QUESTION, orders

import agentgraph_lab as agl
from agentgraph_lab.cli import main
from agentgraph_lab.cli.parser import command_parser
from agentgraph_lab.notebook import arguments
from agentgraph_lab.notebook.magics import AgentGraph
from agentgraph_lab.settings import Limits

ERRORS = {
    "AgentGraphError": "Exception",
    "InputError": "AgentGraphError",
    "DataError": "InputError",
    "QueryError": "AgentGraphError",
    "QueryRefused": "QueryError",
    "ConnectionLost": "AgentGraphError",
    "ModelError": "AgentGraphError",
    "StoreError": "AgentGraphError",
    "Waiting": "AgentGraphError",
}
PACKAGE = """
    investigate(question, data=None, *, workspace=None, pattern=None, params=None, review=None,
        model=None, deep=False, fresh=False, after=None)
    resume(id, data=None, *, model=None) history(search=None) delete(id)
    setup(name, data=None, *, stages=None, download=True, model=None)
    load_graph(data=None, *, workspace=None, to=None, replace=False)
    tool(function=None, /, *, name=None) Investigation Workspace
"""
INVESTIGATION = """
    id question goal status outcome answer findings result steps pending prompts audit differences
    rows(rank) step(step) sql(query) to_dict() export(path, *, row_level=True)
    approve(rest=False, *, step=None) reject(reason='', *, step=None) reply(text, *, to=None)
    edit(step, query=None, params=None) edit_goal(**params) drop_step(step, *, reason=None)
    add_step(query, after=None, *, name=None, params=None) stop() resume()
    ask(question, *, review=None) replay(data=None, params=None, *, review=None)
    save_pattern(name) save_example(step, question=None) decisions_code(variable='_inv')
"""
STEP = """
    id name type title status after query params df figure repair_log assessment decision seconds
    error cut run(**params) code(variable='_inv')
"""
WORKSPACE = """
    name folder sql(query) cypher(query, **params) check() copy(to)
    schema() metrics() joins() edges()
    describe(table, column=None, *, description=None, synonyms=None, role=None, private=None)
    set_metric(name, **fields) drop_metric(name)
    confirm_edge(cause, effect, *, sign=None, lag_days=None) reject_edge(cause, effect)
"""
AS_JSON = """
    version id question status outcome goal pending answer findings steps evidence started sources
    audit versions model
"""
STEP_AS_JSON = """
    id name type title status after query params decision seconds repair_log assessment verdict rows
"""
FINDINGS = "rank role kind subject label members baseline current contribution summary steps"
COMMAND = {
    "": "--version",
    "ask": "--data -w --workspace -p --param --reply --review --model --no-model --deep --fresh "
    "--json",
    "setup": "--stage --no-download --from --model --no-model",
    "check": "",
    "graph": "",
    "graph load": "-w --workspace --to --replace",
    "report": "-o --output --execute --code --no-row-level",
    "lab": "--folder",
}
CELL_MAGIC = (
    "-o --output -w --workspace --review --pattern -p --param --model --no-model --deep --fresh "
    "--after"
)
LINE_MAGIC = {
    **dict.fromkeys(["", "status", "history", "delete"], ""),
    **dict.fromkeys(["review", "schema", "patterns", "examples"], "-w --workspace"),
    "resume": "-o --output",
    "setup": "--stage --no-download -o --output",
    "graph": "-w --workspace --around",
}
LIMITS = """
    max_steps query_seconds max_question_length max_nodes max_rows max_input_rows python_seconds
    python_megabytes
"""
SETTINGS = """
    AGENTGRAPH_HOME AGENTGRAPH_MEMORY_MEGABYTES AGENTGRAPH_BROWSER
    LLM_MODEL LLM_BASE_URL LLM_API_KEY LLM_SHARING LLM_PRIVATE LLM_CONTEXT LLM_SECONDS
    LLM_MAX_CALLS LLM_MAX_TOKENS EMBEDDING_MODEL EMBEDDING_BASE_URL EMBEDDING_API_KEY
    NEO4J_URI NEO4J_USER NEO4J_PASSWORD
    PROMETHEUS_URL PROMETHEUS_TOKEN PROMETHEUS_USER PROMETHEUS_PASSWORD
"""


def listed(text):
    return set(re.findall(r"\w+(?:\(.*?\))?", " ".join(text.split())))


def members(thing):
    """What tab completion offers, with each function's arguments."""

    def spelt(name):
        if not inspect.isfunction(inspect.getattr_static(thing, name, None)) and thing is not agl:
            return name
        if inspect.isclass(member := getattr(thing, name)):
            return name
        given = inspect.signature(member).parameters.values()
        return f"{name}{inspect.Signature([p.replace(annotation=p.empty) for p in given])}"

    return {spelt(name) for name in dir(thing) if not name.startswith("_")}


def flags(parser, command=""):
    own = {flag for action in parser._actions for flag in action.option_strings}
    found = {command: own - {"-h", "--help"}}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, inner in action.choices.items():
                found |= flags(inner, f"{command} {name}".strip())
    return found


def test_the_package():
    assert members(agl) == listed(PACKAGE) | set(ERRORS)
    assert {name: getattr(agl, name).__base__.__name__ for name in ERRORS} == ERRORS
    assert members(agl.Workspace("template")) == listed(WORKSPACE)


def test_an_investigation_and_what_it_gives():
    inv = agl.investigate(QUESTION, orders(), review="plan")
    assert members(inv) == listed(INVESTIGATION)
    assert members(inv.pending) == listed("kind step_id text choices")
    assert members(inv.goal) == listed("pattern table params labels")
    step = inv.approve().steps[0]
    assert members(step) == listed(STEP)
    assert members(step.assessment) == listed(
        "non_empty proximity sufficient plausible reason leads"
    )
    assert members(inv.save_pattern("kept")) == listed("name path version notes")
    assert list(inv.findings) == FINDINGS.split()
    assert set(inv.audit) == listed("at by action step detail before after")
    assert set(inv.differences) == listed("role label change contribution_before contribution_now")
    assert set(agl.history()) == listed("id started question data status outcome answer bytes")
    assert set(inv.to_dict()) == listed(AS_JSON)
    assert set(inv.to_dict()["steps"][0]) == listed(STEP_AS_JSON)


@pytest.mark.parametrize(
    ("parser", "promised"),
    [
        (command_parser, COMMAND),
        (arguments.investigate_parser, {"": CELL_MAGIC}),
        (arguments.command_parser, LINE_MAGIC),
    ],
)
def test_commands_and_flags(parser, promised):
    assert flags(parser()) == {name: set(text.split()) for name, text in promised.items()}


def test_no_abbreviation_of_a_flag_is_promised(capsys):
    with pytest.raises(SystemExit):
        main(["ask", QUESTION, "--js"])
    assert "unrecognized arguments: --js" in capsys.readouterr().err


def test_settings():
    assert {limit.name for limit in fields(Limits)} == listed(LIMITS)
    assert set(AgentGraph.class_own_traits()) == listed(f"review {LIMITS}")
    code = " ".join(file.read_text("utf-8") for file in Path(agl.__file__).parent.rglob("*.py"))
    named = re.findall(r"\b(?:AGENTGRAPH|LLM|EMBEDDING|NEO4J|PROMETHEUS)_[A-Z_]+", code)
    limits = {f"AGENTGRAPH_{name.upper()}" for name in listed(LIMITS)}
    # That one is put together from its parts.
    assert {*named, "EMBEDDING_API_KEY"} - limits == listed(SETTINGS)
