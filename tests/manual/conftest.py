import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from manual.pages import blocks
from manual.session import Session
from traitlets.config import Config

FIRST_CELL = next(block for block in blocks("docs/start.md") if block.info == "python")


@pytest.fixture(scope="session")
def orders():
    """The manual's example table, made without a shell."""
    names = {}
    exec(FIRST_CELL.text.replace("%load_ext", "#"), names)
    return names["orders"]


@pytest.fixture
def session(tmp_path, monkeypatch):
    """A shell in an empty folder, after the cell that the manual's examples start from."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    config = Config({"HistoryManager": {"enabled": False}})
    session = Session(InteractiveShell.instance(config=config))
    session.follow([FIRST_CELL])
    yield session
    InteractiveShell.clear_instance()
