import subprocess
import sys

import pandas as pd
import pytest
import tables
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from tables import QUESTION
from traitlets.config import Config


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.run_line_magic("load_ext", "agentgraph_lab")
    shell.user_ns["orders"] = tables.orders()
    yield shell
    InteractiveShell.clear_instance()


def investigate(shell, line="orders", question=QUESTION):
    with capture_output():
        shell.run_cell_magic("investigate", line, question)
    return shell.user_ns["_inv"]


def causes(investigation):
    return list(investigation.findings.query("role == 'cause'").subject)


def test_loading_imports_nothing_heavy():
    code = """
import sys, agentgraph_lab.notebook
heavy = {"pandas", "numpy", "ipywidgets", "matplotlib", "duckdb", "sqlglot", "langgraph"}
assert not heavy & set(sys.modules), heavy & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_cell_gives_one_static_output_and_binds_its_names(shell):
    with capture_output() as captured:
        shell.run_cell(f"%%investigate orders -o inv --no-model\n{QUESTION}").raise_error()
    inv = shell.user_ns["inv"]
    assert inv is shell.user_ns["_inv"]
    assert causes(inv) == [{"region": "West", "channel": "web"}]
    (output,) = captured.outputs
    assert output.data["text/plain"] == inv.answer
    assert output.metadata == {
        "agentgraph": {"id": inv.id, "home": "store", "snapshot": inv._snapshot()}
    }


def test_double_braces_insert_a_variable_and_nothing_else_does(shell):
    shell.user_ns.update(month="March", split=["region"])
    inv = investigate(
        shell, "orders -p dimensions={{ split }}", "Revenue in {{month}} $month {month}"
    )
    assert inv.question == "Revenue in March $month {month}"
    assert inv._run.params == {"dimensions": ["region"]}


def test_parameters_keep_quotes_spaces_and_commas(shell):
    line = """orders -p where="channel <> '$a {b}'" period=2024-03-01..2024-03-15"""
    inv = investigate(shell, f"""{line} -p "dimensions=region, coalesce(channel, 'a,b')" """)
    assert inv._run.params == {
        "where": "channel <> '$a {b}'",
        "period": ["2024-03-01", "2024-03-15"],
        "dimensions": ["region", "coalesce(channel, 'a,b')"],
    }
    assert inv.status == "done"


@pytest.mark.parametrize(
    ("line", "table"),
    [
        ('"my #1 orders.csv"', "my_1_orders"),
        ('sales="my #1 orders.csv"', "sales"),
        ("sales=orders", "sales"),
        ("path", "my_1_orders"),
        ("{{ path }}", "my_1_orders"),
    ],
)
def test_data_is_a_variable_or_a_path_and_may_be_named(shell, line, table):
    shell.user_ns["path"] = "my #1 orders.csv"
    if "=orders" not in line:
        shell.user_ns["orders"].to_csv("my #1 orders.csv", index=False)
    assert investigate(shell, f"{line} --review plan").goal.table == table


def test_without_data_the_matching_frame_is_used_and_named(shell):
    shell.user_ns.update(weather=pd.DataFrame({"wind": [1]}), _copy=shell.user_ns["orders"])
    inv = investigate(shell, "--review plan")
    assert list(inv._run.source.tables) == ["orders"]
    assert " in orders " in inv._snapshot()["reading"]
    with pytest.raises(UsageError, match="none of the DataFrames orders, weather"):
        investigate(shell, "", "Why did happiness vanish?")


def test_a_follow_up_keeps_the_goal(shell):
    first = investigate(shell, "orders -o first")
    for after in ("first", first.id):
        second = investigate(shell, f"--after {after}", "and only for web?")
        assert second.goal.params["period"] == first.goal.params["period"]
        assert "web" in second.goal.params["where"]


def test_config_sets_review_and_limits(shell):
    shell.run_line_magic("config", "AgentGraph.review = 'steps'")
    shell.run_line_magic("config", "AgentGraph.max_steps = 2")
    inv = investigate(shell)
    assert (inv.status, len(inv.steps)) == ("waiting", 2)
    assert investigate(shell, "orders --review none").status == "done"


@pytest.mark.parametrize(
    ("line", "question", "message"),
    [
        ("ordrs", QUESTION, "no variable or file called ordrs. Did you mean orders?"),
        ("gone.csv", QUESTION, "There is no file"),
        ("orders orders", QUESTION, "Two tables are called orders"),
        ("orders --review always", QUESTION, "invalid choice: 'always'"),
        ("orders --wide", QUESTION, "Unrecognized arguments: --wide. Run %%investigate? for help"),
        ("orders -o 1x", QUESTION, "'1x' cannot name a Python variable"),
        ("orders -p period", QUESTION, "-p takes KEY=VALUE"),
        ("orders --pattern guess", QUESTION, "There is no pattern 'guess'"),
        ("orders -p where='x", QUESTION, "quotation mark is not closed"),
        ("--after orders", QUESTION, "orders is neither"),
        ("orders", "Why in {{ nope }}?", "There is no variable nope"),
        ("orders", " \n", "Ask a question"),
    ],
)
def test_a_mistake_is_one_line(shell, line, question, message):
    with capture_output() as captured:
        result = shell.run_cell(f"%%investigate {line}\n{question}\n")
    assert isinstance(result.error_in_exec, UsageError)
    assert captured.stdout == ""
    assert len(captured.stderr.splitlines()) == 1
    assert message in captured.stderr


def test_stored_runs_are_listed_resumed_and_deleted(shell, tmp_path, capsys):
    run_id = investigate(shell, "orders --review plan").id
    assert list(shell.run_line_magic("agentgraph", "history revenue march").id) == [run_id]
    assert shell.run_line_magic("agentgraph", "history profit").empty
    shell.run_line_magic("agentgraph", "status")
    assert f"Store     {tmp_path / 'store'}\nRuns      1, taking" in capsys.readouterr().out

    orders = shell.user_ns.pop("orders")
    with pytest.raises(UsageError, match="read the DataFrame orders"):
        shell.run_line_magic("agentgraph", f"resume {run_id}")
    shell.user_ns["orders"] = orders
    shell.run_line_magic("agentgraph", f"resume {run_id} -o again")
    assert shell.user_ns["again"].pending.kind == "plan"

    with pytest.raises(UsageError, match="There is no run 'typo'"):
        shell.run_line_magic("agentgraph", f"delete {run_id} typo")
    shell.run_line_magic("agentgraph", f"delete {run_id}")
    assert shell.run_line_magic("agentgraph", "history").empty


def test_schema_and_patterns_are_frames(shell):
    roles = shell.run_line_magic("agentgraph", "schema orders").set_index("column").role
    assert (roles["revenue"], roles["region"]) == ("measure", "dimension")
    assert "explain-change" in list(shell.run_line_magic("agentgraph", "patterns").name)
    with pytest.raises(UsageError, match="Name the data, or a workspace"):
        shell.run_line_magic("agentgraph", "graph")


def test_a_workspace_is_set_up_and_looked_at(shell):
    with capture_output() as captured:
        shell.run_line_magic("agentgraph", "setup shop orders --no-download -o shop")
        shell.run_line_magic("agentgraph", "graph -w shop --around orders")
        shell.run_line_magic("agentgraph", "status")
    assert "5/5 Index examples" in captured.stdout
    assert "Retrieval lexical matching alone" in captured.stdout
    review, graph = (output.data for output in captured.outputs)
    assert "total_revenue" in review["text/html"]
    assert "table:orders has column:orders.region" in graph["text/plain"]
    shell.user_ns["shop"].describe("orders", "region", synonyms=["territory"])
    columns = shell.run_line_magic("agentgraph", "schema -w shop").set_index("column")
    assert columns.synonyms["region"] == ["territory"]
    assert causes(investigate(shell, "-w shop")) == [{"region": "West", "channel": "web"}]
    with pytest.raises(UsageError, match="Did you mean orders"):
        shell.run_line_magic("agentgraph", "graph -w shop --around ordrs")


def test_every_suggested_question_is_answered_without_asking_back(shell):
    suggested = shell.run_line_magic("agentgraph", "examples orders")
    assert len(suggested) >= 2
    for question, pattern in zip(suggested.question, suggested.pattern, strict=True):
        inv = investigate(shell, "orders", question)
        assert (inv.status, inv.goal.pattern) == ("done", pattern), question
        assert inv.outcome in ("answered", "nothing_unusual"), question


def test_a_workspace_may_be_held_by_a_variable(shell):
    shell.run_cell("import agentgraph_lab; held = agentgraph_lab.Workspace('template').copy('own')")
    shell.user_ns["held"].folder.joinpath("workspace.yaml").write_text("sources: {o: o.parquet}")
    tables.orders().to_parquet("own/o.parquet")
    inv = investigate(shell, "-w held", "What is the total revenue?")
    assert (inv.goal.table, inv.outcome) == ("o", "answered")
