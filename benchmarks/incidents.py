"""Incident traces: on public Sysmon captures, on fresh synthetic days, and on a million edges.

    python benchmarks/incidents.py --seed 1000 --trials 40

`--trials` days have an intrusion and as many have none. The captures' labels are model-labelled.
"""

import importlib
import json
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random
from statistics import mean

import numpy as np
import pandas as pd
from common import arguments, ask, cost, f1, f1_score, share

import agentgraph_lab as agl

sys.path.insert(0, str(agl.Workspace("security").folder))
simulation = importlib.import_module("simulation")
SCREEN = "Is there anything suspicious in this log?"
# A start is three edges, a connection two and a file one, which makes a million.
HUB, STARTS, EVENTS = 100_000, 200_000, 467_000


def flagged(inv: agl.Investigation) -> tuple[set[str], str | None]:
    """The members of every incident, and the origin of the first."""
    found = inv.findings[inv.findings["kind"] == "incident"]
    members = {member for members in found["members"] for member in members}
    return members, found["subject"].iloc[0]["origin"] if len(found) else None


def captures(folder: Path, verbose: bool) -> None:
    scores, origins, reported = [], [], []
    for case in map(json.loads, (folder / "cases.jsonl").read_text().splitlines()):
        inv, labels = ask(case["question"], folder / case["events"]), case["derived"]
        (members, origin), ignored = flagged(inv), {*labels["neutral_guids"], case["alert_guid"]}
        truth = {process["guid"] for process in labels["processes"]} - ignored
        scores.append(f1(members - ignored, truth))
        origins.append(origin == labels["entry_guid"])
        listed = set(inv["indicators"]["indicator"]) if members else set()
        reported += [connection in listed for connection in labels["connections"]]
        print(f"  {case['id']}: F1 {scores[-1]:.2f}, {len(inv.steps)} steps")
        if verbose:
            print(inv.answer, "\nextra:", members - ignored - truth, "missed:", truth - members)
    f1_score(f"{len(scores)} Sysmon captures", mean(scores), 0.9)
    share("Their origin is found", sum(origins), len(origins))
    share("Their connections are listed", sum(reported), len(reported))


def intrusions(seeds: range, folder: Path, verbose: bool) -> None:
    """Asked in turn about one of its processes, about its server, and about the whole log."""
    scores, origins = [], []
    for seed in seeds:
        day = simulation.simulate(seed)
        planted, kind = day.intrusion, ("alert", "address", "alert", "screen")[seed % 4]
        alert = Random(seed).choice([process for process in planted.members if process.began])
        questions = {"alert": simulation.alert_on(alert), "address": f"Trace {planted.server[0]}"}
        inv = ask(questions.get(kind, SCREEN), day.write(folder / "sysmon.jsonl.gz"))
        (members, origin), truth = flagged(inv), {process.guid for process in planted.members}
        given = {alert.guid} if kind == "alert" else set()
        scores.append(f1(members - given, truth - given))
        origins.append(origin == planted.origin.guid)
        if verbose and (members != truth or not origins[-1]):
            missed = [(p.host.name, p.command) for p in planted.members if p.guid not in members]
            print(seed, kind, planted.ways, inv.outcome, origins[-1], len(members - truth), missed)
    f1_score(f"{len(seeds)} synthetic intrusions", mean(scores), 0.9)
    share("Their origin is found", sum(origins), len(origins))


def clean_days(seeds: range, folder: Path, verbose: bool) -> None:
    """Each is screened, and asked about a look-alike. A day is quiet only if both find nothing."""
    quiet = 0
    for seed in seeds:
        day = simulation.simulate(seed, clean=True)
        path, random = day.write(folder / "sysmon.jsonl.gz"), Random(seed)
        # By program first, or the agents that run on every host would be nearly all that is asked.
        program = random.choice(sorted({p.image.rpartition("\\")[2][:6] for p in day.look_alikes}))
        alike = random.choice([p for p in day.look_alikes if f"\\{program}" in p.image])
        answers = [ask(question, path) for question in (SCREEN, simulation.alert_on(alike))]
        loud = [inv for inv in answers if inv.outcome != "nothing_unusual" or flagged(inv)[0]]
        quiet += not loud
        for inv in loud if verbose else ():
            print(seed, inv.question, inv.answer[:900])
    share("Synthetic clean days: nothing is flagged", quiet, len(seeds), 0.95)


def large_log(seed: int, path: Path) -> tuple[str, set[str]]:
    """A day, filled up with other hosts' processes, connections and files.

    The hub is the desktop from which the intrusion began, so every trace comes to it.
    """
    day = simulation.simulate(seed)
    own, origin = pd.DataFrame(day.records), day.intrusion.origin
    random, n = np.random.default_rng(seed), np.arange(EVENTS)
    event = np.where(n < STARTS, 1, np.where(n % 2, 3, 11))
    process = np.where(event == 1, n, random.integers(HUB, STARTS, len(n)))

    def text(prefix: str, numbers: np.ndarray, suffix: str = "") -> pd.Series:
        return prefix + pd.Series(numbers).astype("str") + suffix

    in_hub, desktop = process < HUB, origin.host.running["explorer"]
    image = text("C:\\Program Files\\Suite\\tool", process % 300, ".exe")
    filler = pd.DataFrame(
        {
            "EventID": event,
            "UtcTime": pd.Timestamp(own["UtcTime"].min()) + pd.to_timedelta(n * 60, "ms"),
            "Hostname": text("PC", process % 200).mask(in_hub, f"{origin.host.name}.corp.example"),
            "ProcessGuid": text("{00000000-0000-4000-8000-", process + 10**11, "}"),
            "Image": image,
            "CommandLine": (image + text(" --job ", n)).where(event == 1),
            "ParentProcessGuid": text("{00000000-0000-4000-9000-", process % 200 + 10**11, "}")
            .mask(in_hub, desktop.guid)
            .where(event == 1),
            "ParentImage": pd.Series(desktop.image, n).where(event == 1),
            "SourceIp": text("198.18.0.", process % 200).where(event == 3),
            "DestinationIp": text("198.51.100.", n % 250).where(event == 3),
            "DestinationPort": np.where(event == 3, 443, np.nan),
            "TargetFilename": text("C:\\Data\\file", n, ".txt").where(event == 11),
        }
    )
    own["UtcTime"] = pd.to_datetime(own["UtcTime"])
    own["SourceProcessGuid"] = own["SourceProcessGuid"].fillna(own.pop("SourceProcessGUID"))
    own["TargetProcessGuid"] = own["TargetProcessGuid"].fillna(own.pop("TargetProcessGUID"))
    pd.concat([own, filler]).to_parquet(path, index=False)
    members = day.intrusion.members
    return f"An alert fired on {members[-1].guid}", {process.guid for process in members}


def speed(seed: int, folder: Path) -> None:
    # Made in another process, so that the peak of memory is the trace's own.
    with ProcessPoolExecutor(1) as pool:
        question, truth = pool.submit(large_log, seed, folder / "large.parquet").result()
    ask(SCREEN, simulation.simulate(seed, clean=True).write(folder / "warm.jsonl.gz"))
    for name, asked, aim in (("a trace", question, (5,)), ("a screen", SCREEN, (60, 2))):
        began = time.perf_counter()
        inv = ask(asked, folder / "large.parquet")
        cost(f"1M edges: {name}", time.perf_counter() - began, *aim)
        f1_score(f"1M edges: {name}", f1(flagged(inv)[0], truth))


if __name__ == "__main__":
    args = arguments(__doc__, trials=40)
    first = args.seed + args.trials
    with tempfile.TemporaryDirectory() as scratch:
        parts = {
            "speed": lambda: speed(args.seed, Path(scratch)),
            "accuracy, otrf": lambda: captures(args.data / "security-otrf", args.verbose),
            "accuracy, intrusions": lambda: intrusions(
                range(args.seed, first), Path(scratch), args.verbose
            ),
            "accuracy, clean": lambda: clean_days(
                range(first, first + args.trials), Path(scratch), args.verbose
            ),
        }
        for name, run in parts.items():
            if (args.only or "") in name:
                run()
