import subprocess
import sys

SCRIPT = """
import gc, sys
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.run_line_magic("load_ext", "agentgraph_lab")
assert not {"pandas", "duckdb", "sqlglot", "langgraph"} & set(sys.modules)

shell.run_line_magic("agentgraph", "history")
assert "langgraph" not in sys.modules

import pandas as pd
shell.user_ns["orders"] = pd.DataFrame({"region": ["East", "West"], "revenue": [1.5, 2.5]})
shell.run_cell_magic("investigate", "orders", "What is the total revenue?")
assert shell.user_ns["_inv"].outcome == "answered"
slow = {"scipy.stats", "scipy.sparse", "sqlalchemy", "pyspark", "neo4j", "chromadb", "nbconvert"}
assert not slow & set(sys.modules), slow & set(sys.modules)
assert gc.isenabled() and not gc.get_freeze_count()
"""


def test_loading_and_a_first_answer_import_only_what_they_need():
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
