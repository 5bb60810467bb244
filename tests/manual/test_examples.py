"""Every fenced block of the manual runs, and its investigations end as the page says."""

import json
import re
from pathlib import Path

import pytest
from manual import surroundings
from manual.pages import PAGES, Block, blocks
from services.test_prometheus import address as prometheus_address  # noqa: F401

# The patterns that a page's examples run, where that is not just explain-change.
PATTERNS = {
    "architecture": {"running-total"},
    "causal-trace": {"procurement-attribution"},
    "chinese": {"procurement-attribution"},
    "compare": {"compare"},
    "drivers": {"drivers"},
    "fund-flow": {"fund-flow"},
    "graphs": {"graph"},
    "incident-trace": {"incident-trace"},
    "joins": {"summarize"},
    "limits": set(),
    "models": {"composed"},
    "neo4j": {"graph"},
    "patterns": {"explain-change", "revenue-review", "bulk-orders"},
    "prometheus": {"service-root-cause"},
    "questions": {"summarize"},
    "reports": {"summarize", "explain-change"},
    "retrieval": {"summarize"},
    "service-root-cause": {"service-root-cause"},
    "sources": {"summarize"},
    "spark": {"summarize"},
    "summarize": {"summarize"},
    "trend": {"trend"},
    "what-if": {"what-if"},
    "workspaces": {"explain-change", "summarize"},
}


def stored_runs(home):
    return [json.loads(file.read_text("utf-8")) for file in home.glob("runs/*/state.json")]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)])
def test_a_page_can_be_followed(page, session, request, home):
    name = Path(page).stem
    if prepare := getattr(surroundings, name.replace("-", "_"), None):
        prepare(session, request)
    session.follow(blocks(page))

    runs = stored_runs(home)
    code = "".join(block.text for block in blocks(page))
    for run in runs:
        # Any other ending must be one that the page shows.
        is_shown = run["outcome"] == "answered" or f"# → '{run['outcome']}'" in code
        assert run["status"] == "done" and is_shown, (run["question"], run["outcome"])
        assert not [step for step in run["steps"] if step["status"] == "failed"]
    assert {run["goal"]["pattern"] for run in runs} == PATTERNS.get(name, {"explain-change"})
    for report in re.findall(r"\w+\.html", code):
        assert "revenue" in Path(report).read_text("utf-8")


@pytest.mark.parametrize(
    ("info", "text", "complaint"),
    [
        ("", "anything", "cannot be run"),
        ("yaml", "sources: {}", "cannot be run"),
        ('yaml title="shop/workspace.yaml"', "sources: {}", "No example uses"),
        ("sh", "agentgraf --version", "cannot be run"),
        ("sh", 'pip install ".[oracle]"', "has no extra"),
        ("sh", "agentgraph check nowhere", "ends with status 2"),
        ("python", "len(orders.columns)  # → 1", "The page shows 1, but it is 8"),
        ("python", "len(orders.columns) # → 8", "was not checked"),
        ("python", 'url = "bolt://db.example.org"', "needs a test server"),
        ("text", "Revenue ...", "was printed"),
    ],
)
def test_a_wrong_or_unrunnable_block_fails(session, info, text, complaint):
    with pytest.raises(AssertionError, match=complaint):
        session.follow([Block("page.md:1", info, text)])
