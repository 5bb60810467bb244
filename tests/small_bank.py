"""A small synthetic bank, and ways to plant things in it."""

from itertools import pairwise

import numpy as np
import pandas as pd

import agentgraph_lab as agl

START = pd.Timestamp("2024-01-01")
COLUMNS = ["sender", "receiver", "amount", "time"]


def transfers(*rows):
    """Each row is sender, receiver, amount and day."""
    frame = pd.DataFrame(rows, columns=COLUMNS)
    return frame.assign(time=START + pd.to_timedelta(frame["time"], "D").dt.round("s"))


def bank(*planted, seed=1):
    """Random payments, with a payroll, a landlord, a shop and a savings sweep."""
    random = np.random.default_rng(seed)
    people = [f"A{n}" for n in range(300)]
    rows = [
        (*random.choice(people, 2, replace=False), amount, random.uniform(0, 120))
        for amount in random.lognormal(4.5, 1, 2000).round(2)
    ]
    rows += [
        (random.choice(people), "Shop", amount, random.uniform(0, 120))
        for amount in random.lognormal(3, 0.6, 600).round(2)
    ]
    for day in (25, 55, 85, 115):
        for n, person in enumerate(people[:40]):
            rows += [("Acme Ltd", person, 2500 + 17 * n, day), (person, "Landlord", 900, day + 3)]
        rows += [("A1", "Savings", 2400, day + 1), ("Savings", "Broker", 2400, day + 2)]
    return transfers(*rows, *planted)


def route(accounts, amount=9000, day=40):
    legs = enumerate(pairwise(accounts))
    return [(a, b, round(amount * 0.98**n, 2), day + n * 0.4) for n, (a, b) in legs]


def ask(question, data, **options):
    return agl.investigate(question, data, **{"model": False, "review": "none", **options})


def leads(inv):
    causes = inv.findings.query("role == 'cause'")
    return [(row.subject["motif"], set(row.members)) for row in causes.itertuples()]


RING = ["A100", "A101", "A102", "A103", "A104"]
CYCLE = route([*RING, RING[0]])
