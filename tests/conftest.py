import os

import pytest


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
