import shutil
from pathlib import Path

import pytest

import agentgraph_lab as agl


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def tiny(tmp_path):
    """A copy of the format-1 workspace."""
    return agl.Workspace(shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "tiny"))
