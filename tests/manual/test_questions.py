"""The questions that the manual lists outside its blocks go to the pattern that it names."""

import json
import re

import pytest
from manual.pages import pattern_pages, text_of

import agentgraph_lab as agl

PATTERN_OF = {page: pattern for pattern, page in pattern_pages().items()}
WORKSPACES = {
    "causal-trace": "supply-chain",
    "fund-flow": "aml",
    "graph": "aml",
    "incident-trace": "security",
    "service-root-cause": "microservices",
}


def suggested():
    for question, page in re.findall(r"(?m)^\| \[(.+\?)\]\((.+)\) \|", text_of("README.md")):
        yield PATTERN_OF[page], question
    for pattern in ("compare", "drivers", "trend", "what-if"):
        section = text_of(pattern_pages()[pattern]).split("## Questions\n")[1]
        listed = section.strip().split("\n\n")[0].splitlines()
        # A table's first column, or a list's items.
        cells = [row.split("|")[1] for row in listed[2:] if row.startswith("|")]
        for cell in cells or [item.removeprefix("- ") for item in listed]:
            yield from ((pattern, question) for question in re.split(r"(?<=\?) ", cell.strip()))


@pytest.mark.parametrize(("pattern", "question"), list(suggested()))
def test_a_suggested_question_is_understood(pattern, question, orders):
    if workspace := WORKSPACES.get(pattern):
        # Their pages run these patterns to the end, which takes longer.
        inv = agl.investigate(question, workspace=workspace, review="plan")
        assert inv.pending.kind == "plan", inv.answer
        assert inv.goal.pattern in (pattern, *extensions(workspace, pattern))
    else:
        inv = agl.investigate(question, {"orders": orders})
        assert inv.outcome in ("answered", "nothing_unusual"), inv.answer
        assert inv.goal.pattern == pattern


def extensions(workspace, pattern):
    file = agl.Workspace(workspace).folder / "causal_graph.json"
    own = json.loads(file.read_text("utf-8"))["analysis_patterns"] if file.exists() else []
    return [entry["name"] for entry in own if entry.get("extends") == pattern]
