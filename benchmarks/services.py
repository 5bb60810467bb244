"""The service at fault in public incidents, in their normal periods, and in a large system.

    python benchmarks/services.py --data ../shared/data

Each case is asked as a plain question. `--trials` windows of each case's normal period are asked
about in the same words, with the data cut off after the window.
"""

import time
from collections import Counter

import numpy as np
import pandas as pd
from common import arguments, ask, cost, figure, share

# The cases of each to get right.
SYSTEMS = {"petshop": 23, "boutique": 18, "trainticket": 6}


def ranking(question: str, data: dict[str, pd.DataFrame]) -> tuple[list[str], bool, float]:
    """The ranked services, whether the first is named as the cause, and the time taken."""
    began = time.perf_counter()
    inv = ask(question, data)
    seconds = time.perf_counter() - began
    assert inv.status == "done" and inv.goal.pattern == "service-root-cause", inv.answer
    ranked = inv.findings[inv.findings["kind"] == "service"]
    names = [subject["service"] for subject in ranked["subject"]]
    return names, bool((ranked["role"] == "cause").any()), seconds


def question_for(service: str, metric: object, moment: object) -> str:
    if pd.isna(metric):
        return f"What is the root cause of the incident on {service} at {moment}?"
    return f"Why did {metric} of {service} get worse at {moment}?"


def normal_windows(
    metrics: pd.DataFrame, start: str, trials: int, random: np.random.Generator
) -> list[tuple[pd.Timestamp, pd.DataFrame]]:
    """Each has as many samples as the incident, and at least three before it."""
    times = metrics["time"].drop_duplicates().sort_values()
    length = int((times >= start).sum())
    # The last sample before the incident can overlap it.
    normal = times[times < start].iloc[:-1].tolist()
    firsts = random.permutation(np.arange(3, len(normal) - length + 1))[:trials]
    return [(normal[i], metrics[metrics["time"] <= normal[i + length - 1]]) for i in firsts]


def large_system(services: int = 1_000, samples: int = 1_000) -> tuple[dict, str, str]:
    """A synthetic tree of services with 10 metrics each, whose last leaf runs out of CPU."""
    names = np.array([f"service-{number}" for number in range(services)])
    metrics = [
        *("latency_ms", "latency_p99_ms", "error_rate", "requests", "cpu_percent"),
        *("memory_percent", "disk_percent", "network_bytes", "queue_length", "client_latency_ms"),
    ]
    levels = np.array([50, 200, 0.01, 100, 30, 40, 20, 1e6, 5, 10])
    values = levels[:, None] * np.random.default_rng(1).lognormal(0, 0.1, (services, 10, samples))
    ill = services - 1
    values[ill, 4, -10:] = 98
    while ill >= 0:
        values[ill, :2, -10:] += 300
        ill = (ill - 1) // 4
    times = pd.date_range("2025-01-01", periods=samples, freq="min")
    index = pd.MultiIndex.from_product([names, metrics, times], names=["service", "metric", "time"])
    calls = {"caller": names[(np.arange(1, services) - 1) // 4], "callee": names[1:]}
    table = pd.DataFrame({"value": values.ravel()}, index).reset_index()
    question = f"Why did {names[0]} latency spike at {times[-10]}?"
    return {"metrics": table, "calls": pd.DataFrame(calls)}, question, names[-1]


def main() -> None:
    args = arguments(__doc__, trials=2)
    random, total, seconds = np.random.default_rng(args.seed), Counter(), []
    for system in (name for name in SYSTEMS if (args.only or "") in name):
        folder, counts = args.data / f"rca-{system}", Counter()
        for case in pd.read_csv(folder / "cases.csv").itertuples():
            metrics = pd.read_parquet(folder / case.case / "metrics.parquet")
            calls = pd.read_csv(folder / case.case / "calls.csv")
            question = question_for(case.alert_service, case.alert_metric, case.incident_start)
            names, named, took = ranking(question, {"metrics": metrics, "calls": calls})
            seconds.append(took)
            right = names[:1] == [case.true_service]
            counts.update(cases=1, top_1=right, top_3=case.true_service in names[:3])
            counts.update(named=named, named_right=named and right)
            for group in {case.subset, case.fault_type} & {"resource", "code", "network_delay"}:
                counts.update({group: 1, f"{group}_top_1": right})
            if args.verbose and not right:
                print(f"  {case.case} {case.fault_type} {case.true_service}: {names[:3]} {named}")
            for moment, before in normal_windows(metrics, case.incident_start, args.trials, random):
                question = question_for(case.alert_service, case.alert_metric, moment)
                names, named, _ = ranking(question, {"metrics": before, "calls": calls})
                counts.update(normal_windows=1, false_causes=named)
                if args.verbose and named:
                    print(f"  {case.case} normal at {moment}: {names[0]}")
        print(system, {key: int(count) for key, count in sorted(counts.items())})
        total.update(counts)
        right, aim = counts["top_1"], SYSTEMS[system]
        figure(f"{system}, top-1", f"{right} of {counts['cases']}", str(aim), right >= aim)
        if windows := counts["normal_windows"]:
            share(
                f"{system}: a normal window gets a cause", counts["false_causes"], windows, most=0.1
            )
    if seconds:
        share("A named cause is right", total["named_right"], total["named"], 0.81)
        if delays := total["network_delay"]:
            share("A network delay comes first", total["network_delay_top_1"], delays)
        # The first also loads the libraries.
        cost("The slowest case, warm", max(seconds[1:]), 2)
    if (args.only or "") in "large":
        ranking(*large_system(20, 100)[1::-1])
        data, question, culprit = large_system()
        names, named, took = ranking(question, data)
        assert named and names[0] == culprit, "The faulty service was not found."
        cost("1,000 synthetic services × 10 metrics × 1,000 samples", took, 15)


if __name__ == "__main__":
    main()
