"""Many investigations in one real kernel, with live widgets: what it holds as they pile up.

The tables are synthetic. Most runs take the place of an earlier one in its cell. Every fifth is in
a new cell, which is then deleted. Last, new cells stay on show, to give the cost of each.
"""

import sys
import tempfile
from pathlib import Path

from common import arguments, figure

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import database_servers
import tables
from robustness.kernel_watch import Notebook, notebook

SETUP = """
import contextlib, sqlite3, tables
def rewrite(seed):
    orders = tables.steady_orders(seed, start="2024-01-01")
    orders.to_csv("orders.csv", index=False)
    orders.to_parquet("orders.parquet")
    with contextlib.closing(sqlite3.connect("orders.db")) as database:
        orders.to_sql("orders", database, index=False, if_exists="replace")
    return orders
"""
QUESTIONS = (
    "Why did revenue fall in March?",
    "Total revenue by region",
    "Compare average revenue in West and East",
    "How has revenue changed by week?",
    "Top 3 products by revenue in February",
    "What if revenue rises 10% in West?",
    "How many orders were there per channel?",
)
CELLS, KEPT = 4, 10
COUNTS = ("threads", "descriptors", "connections", "widgets", "runs")
CONNECTIONS = "SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database()"


def census(lab: Notebook, url: str | None) -> dict[str, float]:
    """Taken with the same things on show each time."""
    for cell in range(CELLS):
        lab.run(f"%%investigate {'url' if url else 'orders'}\n{QUESTIONS[1]}", f"cell {cell}")
    connections = database_servers.execute(url, CONNECTIONS)[0][0] if url else 0
    return lab.census() | {"connections": connections}


def work(lab: Notebook, sources: list[str], numbers: range) -> None:
    for number in numbers:
        if number % 10 == 0:
            lab.run(f"orders = rewrite({number})")
        source = sources[number // 2 % len(sources)]
        if number % 5 == 0:
            lab.run(f"%%investigate {source} --fresh\n{QUESTIONS[1]}", f"new {number}")
            lab.run("pass", deleted=[f"new {number}"])
        else:
            question = QUESTIONS[number % len(QUESTIONS)]
            lab.run(f"%%investigate {source} --fresh\n{question}", f"cell {number % CELLS}")
        assert lab.value("_inv.status") == "done", (number, source)


def main() -> None:
    runs = arguments(__doc__, trials=200).trials
    sources, url = ["orders", "orders.csv", "orders.parquet", "orders.db"], None
    if not database_servers.missing("postgres"):
        url = database_servers.loaded("postgres", {"orders": tables.orders().tail(5000)})
        sources.append("url")
    with tempfile.TemporaryDirectory() as folder, notebook(Path(folder)) as lab:
        lab.run(f"{SETUP}\nurl = {url!r}")
        quarters = []
        for quarter in range(4):
            work(lab, sources, range(runs * quarter // 4, runs * (quarter + 1) // 4))
            quarters.append(census(lab, url))
        for number in range(KEPT):
            lab.run(f"%%investigate orders --fresh\n{QUESTIONS[0]}", f"kept {number}")
        kept = lab.census()

    title = f"{runs} investigations in one kernel, on {len(sources)} kinds of source"
    for name in COUNTS:
        counts = [quarter[name] for quarter in quarters]
        level = counts[-1] <= max(counts[:2])
        figure(f"{title}: {name} by quarter", ", ".join(map(str, counts)), "level", level)
    memory = [quarter["megabytes"] for quarter in quarters]
    sizes = ", ".join(f"{size:.0f}" for size in memory)
    level = memory[-1] <= 1.05 * memory[1]
    figure(f"{title}: memory by quarter", f"{sizes} MB", "at most 5% more in the last half", level)
    widgets = (kept["widgets"] - quarters[-1]["widgets"]) / KEPT
    each = (kept["megabytes"] - memory[-1]) / KEPT
    figure("Each investigation that stays on show", f"{widgets:.0f} widgets, {each:.1f} MB")


if __name__ == "__main__":
    main()
