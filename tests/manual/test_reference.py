"""The manual's links lead somewhere, and it names all that the product offers."""

import argparse
import inspect
import re
from dataclasses import asdict
from pathlib import Path
from typing import get_args

import pytest
from manual.pages import PAGES, ROOT, anchors, code_on, links, pattern_pages, text_of

import agentgraph_lab as agl
from agentgraph_lab.chain.assessment import Kind, Outcome, Role
from agentgraph_lab.cli.parser import command_parser
from agentgraph_lab.llm.settings import ModelSettings
from agentgraph_lab.notebook import arguments
from agentgraph_lab.patterns.library import built_in
from agentgraph_lab.settings import Limits
from agentgraph_lab.steps import STEP_TYPES


def named_on(*pages):
    """The words in the pages' code, with any leading dashes."""
    code = " ".join(code_on(f"docs/{page}.md") for page in pages)
    return set(re.findall(r"-*\w[\w-]*", code))


@pytest.mark.parametrize("page", PAGES)
def test_links_and_anchors_resolve(page):
    for link in links(page):
        if not link.startswith("https://"):
            path, _, anchor = link.partition("#")
            target = ((ROOT / page).parent / path).resolve() if path else ROOT / page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target.relative_to(ROOT)), link


def test_the_readme_leads_to_every_page():
    assert set(PAGES) - {link.partition("#")[0] for link in links("README.md")} == {"README.md"}


def test_every_public_name_and_argument_is_documented():
    functions = (agl.investigate, agl.resume, agl.history, agl.delete, agl.load_graph)
    parameters = {name for f in functions for name in inspect.signature(f).parameters}
    values = {*get_args(Kind), *get_args(Outcome), *get_args(Role)}
    assert {*agl.__all__, *parameters, *values} - named_on("python") == set()
    assert set(inspect.signature(agl.setup).parameters) - named_on("workspaces") == set()


def test_every_public_member_is_documented(orders):
    inv = agl.investigate("What is the total revenue?", orders)
    members = {name for name in (*dir(inv), *dir(inv.steps[0])) if not name.startswith("_")}
    members |= {*inv.findings.columns, *inv.to_dict()}
    assert members - named_on("python", "steering", "patterns", "reports", "models") == set()
    members = {name for name in dir(agl.Workspace("template")) if not name.startswith("_")}
    assert members - named_on("workspaces") == set()


def words_of(parser):
    """Its flags and commands, and those of its commands."""
    for action in parser._actions:
        yield from action.option_strings
        if isinstance(action, argparse._SubParsersAction):
            for name, command in action.choices.items():
                yield from (name, *words_of(command))


def test_every_command_and_flag_of_the_command_line_is_documented():
    words = set(words_of(command_parser())) - {"-h"}
    assert words - named_on("command-line", "reports", "workspaces", "neo4j") == set()


def test_every_command_and_flag_of_the_magics_is_documented():
    assert set(words_of(arguments.investigate_parser())) - named_on("notebook") == set()
    assert set(words_of(arguments.command_parser())) - named_on("notebook", "workspaces") == set()


def test_every_limit_is_listed_with_its_default():
    limits = {f"AGENTGRAPH_{name.upper()}": value for name, value in asdict(Limits()).items()}
    limits |= {f"LLM_{k.upper()}": v for k, v in asdict(ModelSettings()).items() if type(v) is int}
    rows = re.findall(r"(?m)^\| `(\w+)` \| ([\d,]+) \|", text_of("docs/limits.md"))
    assert {name: int(default.replace(",", "")) for name, default in rows} == limits


def test_every_setting_is_documented():
    source = "".join(file.read_text("utf-8") for file in (ROOT / "agentgraph_lab").rglob("*.py"))
    settings = set(re.findall(r'"((?:AGENTGRAPH|LLM|EMBEDDING|NEO4J|PROMETHEUS)_[A-Z_]+)"', source))
    pages = [Path(page).stem for page in PAGES[1:]]
    assert settings and settings - named_on(*pages) == set()


def test_every_step_type_is_documented():
    assert set(STEP_TYPES) - named_on("architecture") == set()


@pytest.mark.parametrize("name", built_in())
def test_every_pattern_has_a_page_with_its_parameters_and_what_it_cannot_tell(name):
    page = pattern_pages()[name]
    assert "what-it-cannot-tell" in anchors(page)
    assert set(built_in()[name].parameters) - named_on(Path(page).stem, "questions") == set()
