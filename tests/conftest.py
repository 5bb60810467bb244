import os

import pytest

# A developer's own model must hear nothing of the tests. An empty value also overrides `.env`.
os.environ |= dict.fromkeys(["LLM_MODEL", "LLM_BASE_URL", "LLM_API_KEY", "EMBEDDING_MODEL"], "")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has a store of its own."""
    folder = tmp_path / "store"
    monkeypatch.setenv("AGENTGRAPH_HOME", str(folder))
    return folder


def pytest_sessionfinish(session):
    """CI installs everything, so a skip there means that something was not tested."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("\nA test was skipped, which fails the run in CI.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
