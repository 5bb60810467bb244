"""Against a real Prometheus on loopback, backfilled from the simulation."""

import json
import shutil
import subprocess
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread, Timer

import httpx
import numpy as np
import pandas as pd
import pytest
from neo4j_server import free_port
from simulated_shop import ask, ranked, shop

import agentgraph_lab as agl
from agentgraph_lab.errors import Cancelled, QueryError
from agentgraph_lab.sources import open_source

QUESTION = "Why did checkout latency spike on 3 June 2025 at 03:00?"
HEAD = "# PromQL from 2025-06-03T02:00:00 until 2025-06-03T03:00:00 every 60s"
PASSWORD = "s3cret-pw"
HASHED = "$2b$04$c9mQI9dzFH6tnvWsDRTfwecsH/x8KEb1gqHbd.bsh5nWSISfYOa5."
BOUNDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, np.inf)


def gauges():
    metrics = shop()["metrics"].set_index("time")
    for (metric, service), rows in metrics.groupby(["metric", "service"]):
        yield metric, f'service="{service}",team="plain"', rows["value"]


def instrumented():
    """The same shop as a client library would export it."""
    for service, rows in shop()["metrics"].groupby("service"):
        own = rows.pivot(index="time", columns="metric", values="value")
        labels, count = f'app="{service}",team="library"', own["requests_per_s"] * 60
        seconds, failed = own["latency_ms"] / 1000, count * own["error_rate"]
        yield "http_requests_total", f'{labels},code="200"', (count - failed).cumsum()
        yield "http_requests_total", f'{labels},code="503"', failed.cumsum()
        yield "process_cpu_seconds_total", labels, (own["cpu_percent"] * 0.6).cumsum()
        yield "http_duration_seconds_sum", labels, (count * seconds).cumsum()
        yield "http_duration_seconds_count", labels, count.cumsum()
        for bound in BOUNDS:
            within = (count * (1 - np.exp(-bound / seconds))).cumsum()
            le = "+Inf" if bound == np.inf else bound
            yield "http_duration_seconds_bucket", f'{labels},le="{le}"', within


def in_own_words():
    """No name says that it is a request or a duration, and no status is a number."""
    for name, labels, values in instrumented():
        name = name.replace("http_requests", "shop_orders").replace("http_duration", "shop_serve")
        labels = labels.replace('code="200"', 'outcome="ok"').replace(
            'code="503"', 'outcome="error"'
        )
        if 'app="checkout"' in labels:
            yield name, labels.replace("library", "own"), values


def edges():
    once = pd.Series([1.0], shop()["metrics"]["time"][:1])
    for team in ("plain", "library"):
        for caller, callee in shop()["calls"].to_numpy():
            yield "service_graph_info", f'client="{caller}",server="{callee}",team="{team}"', once


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    if not (shutil.which("prometheus") and shutil.which("promtool")):
        pytest.skip("Prometheus is not installed: apt-get install prometheus")
    folder, address = tmp_path_factory.mktemp("prometheus"), f"127.0.0.1:{free_port()}"
    lines = [
        f"{name}{{{labels}}} {value} {moment.timestamp():.0f}\n"
        for name, labels, values in (*gauges(), *instrumented(), *in_own_words(), *edges())
        for moment, value in values.items()
    ]
    (folder / "samples").write_text("".join(lines) + "# EOF\n")
    (folder / "prometheus.yml").write_text("scrape_configs: []\n")
    (folder / "web.yml").write_text(f"basic_auth_users:\n  ops: {HASHED}\n")
    backfill = "promtool tsdb create-blocks-from openmetrics --max-block-duration=168h samples data"
    subprocess.run(backfill.split(), cwd=folder, check=True, capture_output=True)
    flags = "config.file=prometheus.yml web.config.file=web.yml storage.tsdb.path=data"
    flags += f" storage.tsdb.retention.time=100y web.listen-address={address}"
    with (folder / "log").open("w") as log:
        command = ["prometheus", *(f"--{flag}" for flag in flags.split())]
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    try:
        while not is_ready(address):
            assert process.poll() is None, (folder / "log").read_text()
            time.sleep(0.2)
        yield address
    finally:
        process.kill()
        process.wait()


def is_ready(address):
    try:
        return httpx.get(f"http://{address}/-/ready", auth=("ops", PASSWORD)).is_success
    except httpx.TransportError:
        return False


def url(address, team="plain", password=PASSWORD):
    return f"http://ops:{password}@{address}?team={team}"


def test_the_findings_are_those_of_the_files(address, home, tmp_path, monkeypatch):
    inv = ask(QUESTION, {"metrics": url(address), "deploys": shop()["deploys"]})
    found = [
        run.findings[run.findings["role"] != "caveat"].drop(columns="steps")
        for run in (inv, ask(QUESTION, shop()))
    ]
    pd.testing.assert_frame_equal(*found)
    assert ranked(inv, "cause") == ["fraud-check"]
    assert set(inv.rows(2)["service"]) == {"fraud-check"}

    inv.export(tmp_path / "report.html")
    kept = [tmp_path / "report.html", *(path for path in home.rglob("*") if path.is_file())]
    assert not [path for path in kept if PASSWORD.encode() in path.read_bytes()]

    monkeypatch.setenv("PROMETHEUS_URL", url(address))
    assert ranked(agl.resume(inv.id, shop()["deploys"])) == ranked(inv)
    inv.edit("round_2", params={"exclude": ["fraud-check"]})
    assert ranked(inv)[0] == "payments"


def test_counters_are_rates_and_histograms_quantiles(address):
    inv = ask(
        "Why is checkout p95 latency up?",
        url(address, "library"),
        params={"now": "2025-06-03 03:15"},
    )
    assert ranked(inv, "cause") == ["fraud-check"]
    normal = inv["symptom"].set_index("metric")["normal"]
    files = ask(QUESTION, shop())["symptom"].set_index("metric")["normal"]
    mean = files["latency_ms"] / 1000
    assert normal["http_requests_per_second"] == pytest.approx(files["requests_per_s"], rel=0.05)
    assert normal["http_requests_error_ratio"] == pytest.approx(files["error_rate"], rel=0.05)
    assert normal["http_duration_seconds_mean"] == pytest.approx(mean, rel=0.05)
    assert normal["http_duration_seconds_p95"] == pytest.approx(-mean * np.log(0.05), rel=0.2)


def test_a_teams_own_names_are_read(address):
    own, usual = (ask(QUESTION, url(address, team))["symptom"] for team in ("own", "library"))
    own, usual = (frame.set_index("metric")["during"] for frame in (own, usual))
    assert own["shop_serve_seconds_p95"] == usual["http_duration_seconds_p95"]
    assert own["shop_orders_error_ratio"] == usual["http_requests_error_ratio"] > 0


def test_the_address_in_a_browser_will_do(address):
    copied = url(f"{address}/graph") + "&g0.expr=up&g0.tab=1"
    assert ranked(ask(QUESTION, copied), "cause") == ["fraud-check"]


def test_a_ranking_is_not_answered_from_the_list_of_metrics(address):
    inv = ask("Which service has the highest cpu?", url(address))
    assert inv.outcome == "unanswerable" and "only the cause" in inv.answer


def test_a_long_range_takes_a_longer_step(address):
    inv = ask(QUESTION, url(address), params={"baseline": ("2025-05-20", "2025-06-03 03:00")})
    assert inv.goal.params["step"] == 14 * 60 and not inv["symptom"].empty


def test_an_empty_reply_names_no_cause(address):
    inv = ask("Why did checkout latency spike on 1 June 2025 at 03:00?", url(address))
    assert (inv.outcome, ranked(inv)) == ("inconclusive", []) and "lacks samples" in inv.answer


def test_the_servers_errors_are_passed_on(address):
    source = open_source(url(address))
    for text, problem in [
        (f"{HEAD}\n# broken\nrate(latency_ms", "bad_data.*parse error"),
        (f"{HEAD}\n# all\nsum(latency_ms)", "name no service"),
        (f"{HEAD}\nlatency_ms", "a_name"),
        (f"{HEAD.replace('06-03T02', '01-01T02')}\n# long\nlatency_ms", "11,000 points"),
    ]:
        with pytest.raises(QueryError, match=problem):
            source.run(text)
    assert source.run(f"{HEAD}\n# own\nlatency_ms", max_rows=5).cut


def test_a_failure_to_connect_shows_no_password(address, monkeypatch):
    monkeypatch.setenv("PROMETHEUS_URL", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("PROMETHEUS_USER", "ops")
    monkeypatch.setenv("PROMETHEUS_PASSWORD", PASSWORD)
    for given, problem in [
        (url(address, password=f"{PASSWORD}x"), "not accepted"),
        # The settings are another server's.
        (f"http://{address}", "No credentials were sent"),
        (url(f"127.0.0.1:{free_port()}"), "does not answer"),
        (url(f"{address}/elsewhere"), "as Prometheus does"),
        (url(address, password=f"{PASSWORD}/x"), "%2F"),
        (f"http://{address}?token={PASSWORD}", "Credentials do not go there"),
        (url(address, "nobody"), "no series"),
    ]:
        with pytest.raises(agl.DataError, match=problem) as caught:
            open_source(given)
        assert PASSWORD not in str(caught.value)


@contextmanager
def gateway(address, change):
    """It takes a bearer token, and passes each reply to a range query through `change`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = 401, {}
            if self.headers["Authorization"] == "Bearer t0ken":
                reply = client.get(f"http://{address}{self.path}")
                status, body = reply.status_code, reply.json()
            text = json.dumps(change(body) if "query_range" in self.path else body).encode()
            self.send_response(status)
            self.end_headers()
            self.wfile.write(text)

        def log_message(self, *_):
            pass

    client = httpx.Client(auth=("ops", PASSWORD))
    with client, ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        base = f"http://127.0.0.1:{server.server_port}"
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PROMETHEUS_URL", base)
            patch.setenv("PROMETHEUS_TOKEN", "t0ken")
            yield f"{base}?team=plain"
        server.shutdown()


def test_a_warning_is_told_once_and_without_the_token(address):
    with gateway(address, lambda body: body | {"warnings": ["t0ken: a store is down"]}) as given:
        inv = ask(QUESTION, given)
    assert ranked(inv, "cause") == ["fraud-check"]
    assert inv.answer.count("a store is down") == 1 and "t0ken" not in inv.answer


def test_a_server_that_hangs_is_given_up(address):
    over, stop = Event(), Event()
    with gateway(address, lambda body: over.wait(30) and body) as given:
        source, query = open_source(given), f"{HEAD}\n# own\nlatency_ms"
        with pytest.raises(QueryError, match="ran out of time"):
            source.run(query, seconds=0.3)
        Timer(0.2, stop.set).start()
        with pytest.raises(Cancelled):
            source.run(query, cancel=stop)
        over.set()
