"""Laundering patterns in fresh synthetic banks, in AMLSim's samples, and among a million transfers.

    python benchmarks/funds.py --seed 1000 --trials 40 [--only simulated|amlsim|resized|scale]

F1 is of the accounts in `flow` findings of role `cause`; in a trace, without the flagged account.
Each trial screens a bank with schemes and a clean one. Every other trial also traces in both.
"""

import json
import runpy
import time
from collections import defaultdict
from random import Random
from statistics import mean

import numpy as np
import pandas as pd
from common import ask, cost, f1, f1_score, options, share

import agentgraph_lab as agl

SIMULATION = runpy.run_path(str(agl.Workspace("aml").folder / "simulation.py"))
SCREEN = "Which accounts take part in money laundering patterns?"
TRACE = "Is account {} part of a laundering pattern?"
# In AMLSim's samples, every transfer under this amount was planted.
TELL = 25


def leads_of(question: str, data: object) -> tuple[set, list[str], str]:
    """The accounts and motifs of the leads, and the outcome."""
    inv = ask(question, data)
    leads = inv.findings.query("role == 'cause' and kind == 'flow'")
    accounts = {account for members in leads["members"] for account in members}
    return accounts, [subject["motif"] for subject in leads["subject"]], inv.outcome


def simulated(arguments) -> None:
    scores = defaultdict(list)
    for seed in range(arguments.seed, arguments.seed + arguments.trials):
        random = Random(seed)
        motifs = tuple(random.choices(SIMULATION["MOTIFS"], k=random.randint(3, 8)))
        tables, planted = SIMULATION["simulate"](seed, motifs)
        found, _, _ = leads_of(SCREEN, tables["transfers"])
        scores["screen F1"].append(f1(found, {a for p in planted for a in p["accounts"]}))
        clean = SIMULATION["simulate"](seed + 1_000_000, ())[0]
        outcome = leads_of(SCREEN, clean["transfers"])[2]
        scores["clean screen flags nothing"].append(outcome == "nothing_unusual")
        if seed % 2 == 0:
            flagged = random.choice(planted[0]["accounts"])
            true = {a for p in planted if flagged in p["accounts"] for a in p["accounts"]}
            found, named, _ = leads_of(TRACE.format(flagged), tables["transfers"])
            scores["trace F1"].append(f1(found - {flagged}, true - {flagged}))
            scores["trace names the motif"].append(planted[0]["motif"] in named)
            anyone = random.choice(clean["accounts"]["account"].tolist())
            outcome = leads_of(TRACE.format(anyone), clean["transfers"])[2]
            scores["clean trace flags nothing"].append(outcome == "nothing_unusual")
        if arguments.verbose and min(values[-1] for values in scores.values()) < 0.9:
            print(seed, planted[0]["motif"], [round(v[-1], 2) for v in scores.values()])
    for name, values in scores.items():
        if name.endswith("F1"):
            f1_score(f"Synthetic banks, {len(values)} {name[:-3]}s", mean(values), 0.9)
        else:
            share(f"Synthetic banks: a {name}", sum(values), len(values), 0.95 * ("clean" in name))


def amlsim(arguments, resize: bool = False) -> None:
    """`resize` scales the planted amounts to those of the others, which removes the tell."""
    folder, title = arguments.data / "aml-amlsim", "AMLSim, rescaled" if resize else "AMLSim"
    banks, traces = {}, defaultdict(list)
    for case in map(json.loads, (folder / "cases.jsonl").read_text().splitlines()):
        if case["data"] not in banks:
            rows = banks[case["data"]] = pd.read_csv(folder / case["data"] / "transactions.csv")
            small = rows["value"] < TELL
            factor = rows["value"].median() / rows["value"][small].median() if resize else 1
            rows["value"] = rows["value"].mask(small, (rows["value"] * factor).round(2))
        found, named, _ = leads_of(case["question"], banks[case["data"]])
        flagged, true = {case.get("seed_account")}, set(case["accounts"])
        score = f1(found - flagged, true - flagged)
        if case["kind"] == "screen":
            f1_score(f"{title}, {case['id']}", score)
            continue
        traces[case["data"]].append(score)
        if arguments.verbose and (score < 1 or case["pattern"] not in named):
            print(case["id"], round(score, 2), named)
    for bank, results in traces.items():
        f1_score(f"{title}, {len(results)} traces in {bank}", mean(results))


def scale(arguments) -> None:
    """Account 0 is a hub with 100,000 transfers, and 1 to 5 form a cycle."""
    random, size = np.random.default_rng(arguments.seed), 1_000_000
    ends = random.integers(1, 100_000, (2, size))
    ends[1, :70_000] = ends[0, 70_000:100_000] = 0
    ends[:, -5:] = [1, 2, 3, 4, 5], [2, 3, 4, 5, 1]
    ends[:, -6] = 1, 0
    amounts, hours = random.lognormal(4.5, 1.2, size).round(2), random.uniform(0, 8760, size)
    amounts[-5:], hours[-5:] = 40_000 * 0.98 ** np.arange(5), 4000 + 9 * np.arange(5)
    times = pd.Timestamp("2025-01-01") + pd.to_timedelta((hours * 3600).round(), "s")
    rows = pd.DataFrame({"sender": ends[0], "receiver": ends[1], "amount": amounts, "time": times})
    leads_of(TRACE.format(1), rows.tail(100))
    for name, question, aim in (
        ("a trace beside the hub", TRACE.format(1), (5,)),
        ("a trace of the hub", TRACE.format(0), (5,)),
        ("a screen", SCREEN, (60, 2)),
    ):
        began = time.perf_counter()
        found, _, _ = leads_of(question, rows)
        cost(f"1M transfers: {name}", time.perf_counter() - began, *aim)
        assert "of the hub" in name or found >= {1, 2, 3, 4, 5}, "The cycle was not found."


if __name__ == "__main__":
    given = options(__doc__, trials=40).parse_args()
    # The peak of memory is the process's, so the large case goes first.
    parts = {"scale": scale, "accuracy, simulated": simulated, "accuracy, amlsim": amlsim}
    parts["accuracy, resized"] = lambda given: amlsim(given, resize=True)
    for part, run in parts.items():
        if not given.only or given.only in part:
            run(given)
