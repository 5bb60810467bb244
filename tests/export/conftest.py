import pytest
from export.reports import executed_notebook


@pytest.fixture(scope="session")
def notebook(tmp_path_factory):
    return executed_notebook(tmp_path_factory)
