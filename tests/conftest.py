import os
import shutil
import tempfile

import database_servers
import neo4j_server
import pytest

# A developer's own model must hear nothing of the tests. An empty value also overrides `.env`.
os.environ |= dict.fromkeys(["LLM_MODEL", "LLM_BASE_URL", "LLM_API_KEY", "EMBEDDING_MODEL"], "")
os.environ |= dict.fromkeys(["NEO4J_URI", "NEO4J_USER", "NEO4J_PASSWORD"], "")
os.environ["PROMETHEUS_URL"] = ""


def pytest_configure(config):
    """Workers inherit the folder, and so share one server. It ends when the folder goes."""
    database_servers.share()
    if neo4j_server.FOLDER not in os.environ:
        folder = os.environ[neo4j_server.FOLDER] = tempfile.mkdtemp(prefix="agentgraph-tests-")
        config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))


@pytest.fixture(scope="module")
def neo4j():
    """A real server, empty, and for this module alone. The NEO4J_ settings point at it."""
    if reason := neo4j_server.missing():
        pytest.skip(reason)
    with neo4j_server.emptied() as server, pytest.MonkeyPatch.context() as patch:
        for name, value in server.environment.items():
            patch.setenv(name, value)
        yield server


@pytest.fixture(scope="module", params=database_servers.KINDS)
def database_kind(request):
    """Each kind of database server in turn, for `database_servers.loaded`."""
    if reason := database_servers.missing(request.param):
        pytest.skip(reason)
    return request.param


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
