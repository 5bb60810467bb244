"""What a page takes for granted that its reader has: files, other tables, a server or a model.

Each function is named after its page. All the data is synthetic.
"""

from pathlib import Path
from urllib.parse import urlsplit

import database_servers
import nbformat
import pandas as pd
import pytest
import small_graph
import spark_server
from scripted_model import ScriptedModel, finish, plan, step
from services.test_prometheus import url as prometheus_url

import agentgraph_lab as agl


def _orders(session):
    return session.shell.user_ns["orders"]


def _setenv(request, **values):
    for name, value in values.items():
        request.getfixturevalue("monkeypatch").setenv(name, value)


def command_line(session, request):
    _orders(session).to_csv("orders.csv", index=False)


def databases(session, request):
    if reason := database_servers.missing("postgres"):
        pytest.skip(reason)
    url = urlsplit(database_servers.loaded("postgres", {"orders": _orders(session)}))
    session.stand_ins["//analyst"] = f"//{url.username}"
    session.stand_ins["db.example.org/shop"] = f"127.0.0.1:{url.port}{url.path}"
    _setenv(request, PGPASSWORD=database_servers.PASSWORD, SHOP_PASSWORD=database_servers.PASSWORD)


def graphs(session, request):
    tables = small_graph.tables()
    tables["accounts"] = tables["accounts"].rename(columns={"account": "number"})
    tables["logins"] = tables["logins"].rename(columns={"ok": "succeeded"})
    Path("bank").mkdir()
    for name, table in tables.items():
        table.to_parquet(f"bank/{name}.parquet")
    sources = ", ".join(f"{name}: {name}.parquet" for name in tables)
    Path("bank/workspace.yaml").write_text(f"sources: {{{sources}}}")


def models(session, request):
    model = ScriptedModel()
    request.addfinalizer(model.close)
    _setenv(request, **model.environment)
    query = """SELECT region, SUM(revenue) AS total FROM orders GROUP BY region
        QUALIFY SUM(revenue) < AVG(SUM(revenue)) OVER ()"""
    model.says(plan(step("below", query)), finish("{below.region.0} took {below.total.0}."))


def neo4j(session, request):
    request.getfixturevalue("neo4j")


def prometheus(session, request):
    address = request.getfixturevalue("prometheus_address")
    session.stand_ins["http://localhost:9090?namespace=shop"] = prometheus_url(address)


def reports(session, request):
    inv = agl.investigate("What is the total revenue?", _orders(session))
    data, metadata = inv._repr_mimebundle_()
    output = nbformat.v4.new_output("display_data", data, metadata=metadata)
    cell = nbformat.v4.new_code_cell("inv", outputs=[output], execution_count=1)
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), "analysis.ipynb")


def spark(session, request):
    url = spark_server.loaded("spark", {"orders": _orders(session)[["region", "revenue"]]})
    session.stand_ins["sc://localhost:15002/sales"] = url


def workspaces(session, request):
    orders = _orders(session).head(600)
    Path("exports").mkdir()
    _setenv(request, EXPORTS=str(Path("exports").resolve()))
    pd.DataFrame(
        {
            "order_id": orders.index,
            "ordered_at": orders.order_date,
            "customer_id": orders.index % 20,
            "amount": orders.revenue * 2,
            "cost": orders.revenue,
            "status": orders.returned.map({True: "test", False: "paid"}),
        }
    ).to_parquet("exports/orders.parquet")
    customers = pd.DataFrame({"customer_id": range(20), "country": ["NO", "SE"] * 10})
    customers.to_csv("exports/customers.csv", index=False)
