"""Reading a workspace's files, and what is said of each kind of mistake."""

import re

import pytest

import agentgraph_lab as agl
from agentgraph_lab.cli import main
from agentgraph_lab.knowledge.workspace.access import data_of, domain_of

S, C = "schema.yaml", "causal_graph.json"
# The file, the text to replace, its replacement, the line, and what the message says.
MISTAKES = [
    (S, "    key: [order_id]", "\tkey: [order_id]", 5, "spaces only"),
    (S, "    key: [order_id]", "    key：[order_id]", 5, "plain space or colon"),
    (S, "    time: ordered_at", "    tme: ordered_at", 6, "Did you mean time?"),
    (S, "    time: ordered_at", "    time: amount", 6, "no time column 'amount'"),
    (S, "[order value, 金额]", "order value", 10, "square brackets"),
    (S, "role: measure", "role: metric", 9, '"measure"'),
    (S, "low: 0.5", "low: 5%", 28, "a number"),
    (S, "      amount:", "      amuont:", 8, "Did you mean amount?"),
    (S, "  customers:", "  client:", 11, "choose from: orders, customers"),
    (S, "to_columns: [customer_id]", "to_columns: [id]", 21, "no column 'id' in customers"),
    (S, "    to: customers\n", "", 18, "'to' is missing"),
    (S, "sum(cost)", "sum(costs)", 31, "Nearest columns: cost"),
    (S, "sum(cost)", "sum(cost", 31, "not valid SQL"),
    (S, "sum(cost)", "cost", 31, "an aggregate"),
    (S, "sum(cost)", "sum(status)", 31, "Correct the SQL"),
    (S, "sum(cost)", "sum(cost); DROP TABLE orders", 31, "one expression"),
    (S, "revenue - spend", "revenue - spent", 33, "Did you mean spend?"),
    (S, "revenue - spend", "revenue - profit", 33, "profit → profit"),
    (S, "  profit:", "  spend:", 32, "also on line 29"),
    (S, "amount >= 200", "sum(amount) > 1", 37, "Take the aggregate out"),
    (S, "amount >= 200", "amount >= 9000", 37, "No row of orders meets amount >= 9000"),
    (S, "status <> 'test'", "status = 'Paid!'", 41, "none would ever count"),
    (S, "status <> 'test'", 'status <> "test"', 41, "For text, write 'test'"),
    (S, "status <> 'test'", "'test' <> status", 41, """where: "'test' <> status\""""),
    (S, "status <> 'test'", "status <> 'a: b'", 41, """where: "status <> 'a: b'\""""),
    (S, "status <> 'test'", "status <> 'a #1'", 41, "whole value in double quotes"),
    (S, "formula: revenue - spend", "{table: orders, sql: max(least(cost, 9))}", 33, "a comma"),
    (S, "low: 0.5", "synonyms: [Profits]", 28, "both the metric profit and the metric revenue"),
    (S, "[order value, 金额]", "[large orders]", 10, "both the term large order and the column"),
    (S, "version: 1", "version: 2\nnovelty: true", 1, "Upgrade"),
    (S, "One row for each order", "!!python/object/apply:print [ran]", 4, "not valid YAML"),
    (C, '"confirmed": false}', '"confirmed": false,}', 6, "none after the last"),
    (C, '"cause": "spend"', '"cause": "spending"', 5, "Did you mean spend?"),
    (C, '"lag_days": 0', '"lag_days": "week"', 5, "a whole number"),
    (C, '"SqlQuery"', '"SQLQuery"', 17, "Did you mean SqlQuery?"),
    (C, '"after": ["overall"]', '"rule": "overal"', 19, "no rule 'overal'"),
    (C, '["overall"]', '["later"]', 19, "no earlier step"),
    (C, '"explain-change"', '"explain"', 12, "no earlier pattern"),
    ("few_shots.json", "FROM orders", "FROM sales", 4, "Correct the query"),
    ("workspace.yaml", "customers.csv", "customer.csv", 6, "Did you mean customers.csv?"),
    ("workspace.yaml", "orders.csv", "${SHOP_DATA}", 5, "SHOP_DATA is not set"),
]


def rewrite(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), "utf-8")


def test_format_1_opens(tiny):
    tiny.check()
    domain = domain_of(tiny.folder)
    assert domain.tables["customers"].columns["country"].values == {"NO": ("Norway",)}
    assert list(tiny.metrics().name) == ["revenue", "spend", "profit"]
    assert list(tiny.edges().confirmed) == [True, False]
    assert domain.patterns[0].steps[0].after == ("overall",)
    assert domain.documents == {"docs/terms.md": "# Terms\n\nRevenue is net of tax.\n"}


@pytest.mark.parametrize(("file", "old", "new", "line", "says"), MISTAKES)
def test_a_mistake_is_told_with_file_line_and_remedy(tiny, file, old, new, line, says):
    rewrite(tiny.folder / file, old, new)
    with pytest.raises(agl.InputError, match=rf"{file}, line {line}\b.*{re.escape(says)}"):
        tiny.check()


def test_an_investigation_reports_a_mistake_too(tiny, capsys):
    rewrite(tiny.folder / S, "sum(cost)", "sum(costs)")
    assert main(["ask", "Why did revenue rise in February?", "-w", "tiny"]) == 2
    assert "schema.yaml, line 31 (metrics.spend.sql)" in capsys.readouterr().err


def test_other_data_that_lacks_a_column_is_told_with_file_and_line(tiny):
    data = {name: tiny.sql(f"FROM {name}") for name in ("orders", "customers")}
    data["orders"] = data["orders"].drop(columns="cost")
    with pytest.raises(agl.InputError, match=r"schema.yaml, line 31 .*'cost'"):
        agl.investigate("What is the total revenue?", data, workspace=tiny)


def test_a_metric_in_use_is_not_dropped(tiny):
    with pytest.raises(agl.InputError, match="used by the formula of profit, the edge spend →"):
        tiny.drop_metric("spend")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_the_same(tiny, encoding):
    before = domain_of(tiny.folder)
    for path in (tiny.folder / name for name in (S, C, "docs/terms.md")):
        path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert domain_of(tiny.folder) == before


def test_an_encoding_is_not_guessed(tiny):
    path = tiny.folder / S
    path.write_text(path.read_text("utf-8"), "gbk")
    with pytest.raises(agl.InputError, match=r"line 10: .* Save the file as UTF-8"):
        domain_of(tiny.folder)


def test_sql_only_reads(tiny):
    assert tiny.sql("SELECT sum(amount) AS total FROM orders").total[0] == 750
    with pytest.raises(agl.QueryRefused):
        tiny.sql("DELETE FROM orders")


def test_a_variable_comes_from_dot_env_and_is_in_no_error(tiny, tmp_path):
    rewrite(tiny.folder / "workspace.yaml", "orders.csv", "${SHOP_DATA}/orders.csv")
    (tmp_path / ".env").write_text(f"SHOP_DATA={tiny.folder}\n")
    assert len(tiny.sql("FROM orders")) == 4
    (tmp_path / ".env").write_text("SHOP_DATA=s3cret\n")
    with pytest.raises(agl.InputError, match=r"\$\{SHOP_DATA\}") as caught:
        data_of(tiny.folder)
    assert "s3cret" not in str(caught.value)


def test_a_bundled_workspace_is_changed_only_as_a_copy():
    template = agl.Workspace("template")
    with pytest.raises(agl.InputError, match="comes with agentgraph-lab"):
        template.describe("orders", description="Mine")
    assert main(["setup", "mine", "--from", "template"]) == 0
    agl.Workspace("mine").describe("orders", description="Mine")
    with pytest.raises(agl.InputError, match="exists already"):
        template.copy("mine")
    assert domain_of(agl.Workspace("mine").folder).tables["orders"].description == "Mine"


def test_a_change_touches_nothing_else_and_a_wrong_one_nothing_at_all(tiny):
    path = tiny.folder / S
    before = path.read_text("utf-8")
    tiny.describe("customers", "country", synonyms=["nation"])
    after = before.replace("[Norway]\n", "[Norway]\n        synonyms: [nation]\n")
    assert path.read_text("utf-8") == after
    for wrong in (
        lambda: tiny.describe("orders", "amonut", description="?"),
        lambda: tiny.set_metric("spend", sql="sum(status)"),
        lambda: tiny.drop_metric("spend"),
        lambda: tiny.confirm_edge("spend", "nothing"),
    ):
        with pytest.raises(agl.InputError, match="Nothing was changed"):
            wrong()
    assert path.read_text("utf-8") == after


def test_a_comment_stays_with_the_entry_below_it(tiny):
    path = tiny.folder / S
    rewrite(
        path, "  profit:", "  spare: {table: orders, sql: count(*)}\n  # Before tax.\n  profit:"
    )
    tiny.drop_metric("spare")
    tiny.set_metric("spend", description="What we paid")
    assert "What we paid\n  # Before tax.\n  profit:" in path.read_text("utf-8")
