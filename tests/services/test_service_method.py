from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from simulated_shop import Fault, simulate

from agentgraph_lab.analysis.services.calls import Calls
from agentgraph_lab.analysis.services.changes import changes, on_grid
from agentgraph_lab.analysis.services.kinds import meaning
from agentgraph_lab.analysis.services.onset import incidents
from agentgraph_lab.analysis.services.ranking import rank

START, MINUTE = datetime(2025, 6, 3, 1), timedelta(minutes=1)


def compared(samples):
    return changes(samples, (START, START + 10 * MINUTE), (START - 60 * MINUTE, START), 60)


def samples_of(series, normal=30):
    """Each series is its values, or a level before the start and another after it."""
    frames = []
    for name, given in series.items():
        values = [given[0]] * normal + [given[1]] * 5 if isinstance(given, tuple) else given
        times = [START + (place - normal) * MINUTE for place in range(len(values))]
        service, metric = name.split()
        columns = {"time": times, "service": service, "metric": metric, "value": values}
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames)


def suspects(series, calls, normal=30, **options):
    pairs = Calls(tuple(pair.split(">")) for pair in calls.split())
    return rank(compared(samples_of(series, normal)), pairs, "web", "latency", **options)


@pytest.mark.parametrize(
    ("name", "kind", "side", "sign"),
    [
        ("http_request_duration_seconds_p95", "latency", "own", 1),
        ("http_request_duration_seconds_count", "traffic", "own", 1),
        ("OutboundResponseTime(ms)", "latency", "client", 1),
        ("container_cpu_usage_seconds", "cpu", "own", 1),
        ("host.mem.used", "memory", "host", 1),
        ("requests_failed", "errors", "own", 1),
        ("Success %", "errors", "own", -1),
        ("memory_limit_bytes", "other", "own", 1),
        ("http_server_requests_seconds_max", "latency", "own", 1),
        ("grpc_server_handling_seconds_count", "traffic", "own", 1),
        ("平均延迟", "latency", "own", 1),
    ],
)
def test_a_name_tells_what_is_measured(name, kind, side, sign):
    assert (meaning(name).kind, meaning(name).side, meaning(name).sign) == (kind, side, sign)


@pytest.mark.parametrize(
    ("metric", "values", "verdict"),
    [
        ("latency", (10, 10), "normal"),
        ("latency", (10, 30), "unusual"),
        ("latency", (10, 1), "normal"),
        ("latency", [10] * 31 + [900] + [10] * 3, "normal"),
        ("latency", [10, np.nan, np.inf] * 10 + [30, np.nan, 30], "unusual"),
        ("latency", [np.nan] * 30 + [30] * 5, "unknown"),
        ("latency", [10] * 5 + [30] * 3 + [10] * 22 + [30] * 5, "unusual"),
        ("latency", ([10] * 9 + [30]) * 2 + [10] * 10 + [30] * 5, "raised"),
        ("errors", (0, 0), "normal"),
        ("errors", (0, 7), "unusual"),
        ("availability", (100, 97), "unusual"),
        ("availability", (97, 100), "normal"),
        ("errors_total", list(range(35)), "normal"),
        ("errors_total", [*range(30), 50, 70, 90, 110, 130], "unusual"),
    ],
)
def test_a_series_is_held_against_its_normal_period(metric, values, verdict):
    assert list(compared(samples_of({f"web {metric}": values}))["verdict"]) == [verdict]


def test_a_busy_callee_outweighs_a_slower_one_that_is_seldom_called():
    series = {"web latency": (100, 200), "busy latency": (10, 105), "rare latency": (50, 900)}
    traffic = {"web requests": (100, 100), "busy requests": (100, 100), "rare requests": (1, 1)}
    first = suspects(series | traffic, "web>busy web>rare")[0]
    assert (first.service, first.is_cause, first.path) == ("busy", True, ("web", "busy"))


def test_a_callee_that_was_slow_before_the_symptom_did_not_bring_it_on():
    series = {"web latency": (100, 200), "new latency": (10, 90)}
    series["old latency"] = [10] * 26 + [300] * 9
    assert suspects(series, "web>new web>old")[0].service == "new"


def test_a_fault_older_than_the_period_is_still_passed_down():
    series = {"web latency": [100] * 26 + [300] * 9, "db latency": [10] * 26 + [210] * 9}
    assert suspects(series, "web>db")[0].service == "db"


def test_a_cycle_a_service_without_metrics_and_two_normal_samples():
    series = {"web latency": (100, 300), "a latency": (50, 250), "b latency": (20, 230)}
    first = suspects(series, "web>proxy proxy>a a>b b>a a>a", normal=2)[0]
    assert (first.service, first.path) == ("b", ("web", "proxy", "a", "b"))


def test_a_delay_is_put_on_the_service_whose_callers_all_slowed():
    series = {"web latency": (100, 300), "a latency": (20, 120), "b latency": (20, 120)}
    series |= {"c latency": (20, 20), "db latency": (5, 5), "cache latency": (1, 1)}
    first = suspects(series, "web>a web>b web>c a>db b>db a>cache b>cache c>cache")[0]
    assert (first.service, first.fault) == ("db", "network")


def test_a_change_tips_the_scales_between_equals():
    series = {"web latency": (100, 300), "a latency": (20, 120), "b latency": (20, 120)}
    assert not suspects(series, "web>a web>b")[0].is_cause
    assert suspects(series, "web>a web>b", changed={"b"})[0].service == "b"


def test_an_idle_service_that_wakes_is_not_short_of_cpu():
    series = {"web latency": (100, 300), "db latency": (5, 5), "db cpu_percent": (0.3, 4)}
    assert not any(found.is_cause for found in suspects(series, "web>db"))


def test_noise_has_neither_onset_nor_cause_and_a_fault_has_both():
    for seed in range(5):
        for faults in ([], [Fault("ledger-db", "slow", "01:00", 150)]):
            tables = simulate(faults, seed, minutes=80)
            metrics, calls = tables["metrics"], Calls(map(tuple, tables["calls"].to_numpy()))
            causes = [s.service for s in rank(compared(metrics), calls, "checkout") if s.is_cause]
            grid = on_grid(metrics[metrics["metric"] == "latency_ms"], START, 60)
            began = [incident.began for incident in incidents(grid)]
            assert (causes, began) == ((["ledger-db"], [START]) if faults else ([], []))
