"""A synthetic web shop whose causal graph has negative edges, lags and a feedback loop.

spend → visits → signups ← conversion ← load time ← cache hit rate
                 signups → visits, by word of mouth
"""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import yaml

MARKETS = ["de", "fr", "uk", "us"]
CHANNELS = ["search", "social", "video"]
# Three servers for each market. The table of servers calls a market `zone`.
SERVERS = {f"{market}{number}": market for market in MARKETS for number in (1, 2, 3)}
METRICS = {
    "signups": {"table": "traffic", "sql": "SUM(signup_count)"},
    "visits": {"table": "traffic", "sql": "SUM(visit_count)"},
    "conversion": {"formula": "signups / visits"},
    "ad_spend": {"table": "ads", "sql": "SUM(spent)"},
    "load_time": {"table": "servers", "sql": "AVG(load_ms)"},
    "cache_hit_rate": {"table": "servers", "sql": "AVG(hit_share)"},
}
EDGES = [
    {"cause": "visits", "effect": "signups"},
    {"cause": "conversion", "effect": "signups"},
    {"cause": "signups", "effect": "visits", "lag_days": 7},
    {"cause": "ad_spend", "effect": "visits", "lag_days": 3},
    {"cause": "load_time", "effect": "conversion", "sign": "-"},
    {"cause": "cache_hit_rate", "effect": "load_time", "sign": "-"},
]
JOINS = [
    {"table": table, "columns": [name], "to": "markets", "to_columns": ["market"]}
    for table, name in (("traffic", "market"), ("servers", "zone"), ("ads", "market"))
]


def funnel(seed, faults=(), first="2025-01-01", last="2025-06-30", grain="D", growth=0.0):
    """Each fault is (quantity, entity, first day, factor), and lasts to the end."""
    random, days = np.random.default_rng(seed), pd.date_range(first, last)

    def noise(size):
        return random.normal(1, size, len(days))

    def factor(quantity, *entities):
        found = np.ones(len(days))
        for kind, entity, start, size in faults:
            if kind == quantity and entity in (*entities, "all"):
                found[days >= start] *= size
        return found

    servers, ads, traffic = [], [], []
    for server, market in SERVERS.items():
        hits = 0.8 * factor("cache", server) * noise(0.02)
        load = (200 + 1000 * (1 - hits)) * factor("load", server) * noise(0.05)
        row = {"day": days, "server": server, "zone": market, "load_ms": load, "hit_share": hits}
        servers.append(pd.DataFrame(row))
    for market in MARKETS:
        load = np.mean([s["load_ms"] for s in servers if s["zone"].iloc[0] == market], axis=0)
        spend = {c: 100 * factor("spend", c, market) * noise(0.08) for c in CHANNELS}
        ads += [
            pd.DataFrame({"day": days, "market": market, "channel": channel, "spent": spent})
            for channel, spent in spend.items()
        ]
        paid = pd.Series(sum(spend.values())).shift(2).bfill().to_numpy()
        rhythm = np.where(days.day_of_week >= 5, 0.7, 1.1) * (1 + growth * np.arange(len(days)))
        rate = 0.1 * 400 / load * factor("conversion", market)
        visits, signups = np.zeros(len(days), int), np.zeros(len(days), int)
        for at, wobble in enumerate(noise(0.03)):
            told = signups[at - 7] if at >= 7 else 370 * rhythm[at]
            visits[at] = random.poisson((10 * paid[at] * rhythm[at] + 2 * told) * wobble)
            signups[at] = random.binomial(visits[at], rate[at])
        row = {"day": days, "market": market, "visit_count": visits, "signup_count": signups}
        traffic.append(pd.DataFrame(row))
    tables = {"servers": servers, "ads": ads, "traffic": traffic}
    grains = grain if isinstance(grain, dict) else dict.fromkeys(tables, grain)
    found = {n: _coarser(pd.concat(parts), grains.get(n, "D"), n) for n, parts in tables.items()}
    return found | {"markets": pd.DataFrame({"market": MARKETS})}


def _coarser(frame, grain, name):
    periods = frame["day"].dt.to_period(grain).dt
    whole = (periods.start_time >= frame["day"].min()) & (
        periods.end_time.dt.floor("D") <= frame["day"].max()
    )
    frame = frame.assign(day=periods.start_time)[whole]
    keys = [column for column in frame if not pd.api.types.is_numeric_dtype(frame[column])]
    return frame.groupby(keys, as_index=False).agg("mean" if name == "servers" else "sum")


def write(folder, tables, metrics=METRICS, edges=EDGES, joins=JOINS, sqlite=False, **schema):
    folder.mkdir(exist_ok=True)
    sources = {"shop": "shop.db"} if sqlite else {name: f"{name}.parquet" for name in tables}
    for name, frame in tables.items():
        if sqlite:
            with closing(sqlite3.connect(folder / "shop.db")) as database:
                frame.to_sql(name, database, index=False)
        else:
            frame.to_parquet(folder / sources[name])
    described = {"metrics": metrics, "joins": joins, **schema}
    (folder / "workspace.yaml").write_text(yaml.safe_dump({"sources": sources}))
    (folder / "schema.yaml").write_text(yaml.safe_dump(described))
    (folder / "causal_graph.json").write_text(json.dumps({"edges": edges}))
    return folder
