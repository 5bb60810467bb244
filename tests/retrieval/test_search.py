import json
import re
import shutil
import subprocess
import sys
import zlib
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest
from shop_workspace import make_shop

import agentgraph_lab as agl
from agentgraph_lab.knowledge.retrieval import build_index, retrieve, status
from agentgraph_lab.knowledge.understanding import understand
from agentgraph_lab.knowledge.workspace.access import data_of, domain_of
from agentgraph_lab.patterns import library
from agentgraph_lab.sources.opening import open_source

WEATHER = "Does bad weather slow shipping?"


@pytest.fixture
def shop(tmp_path):
    return agl.Workspace(make_shop(tmp_path / "shop"))


@pytest.fixture
def search(shop):
    _, schema = understand(open_source(data_of(shop.folder)), domain_of(shop.folder))
    return lambda question: retrieve(
        question, schema, domain_of(shop.folder), library(domain_of(shop.folder))
    )


@pytest.fixture
def endpoint(monkeypatch):
    """A server on loopback for which "weather" and "snow" mean the same."""

    def vector(text):
        place = 0 if "weather" in text or "Snow" in text else 1 + zlib.crc32(text.encode()) % 255
        return [float(at == place) for at in range(256)]

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
            server.texts += texts
            allowed = self.headers["Authorization"] == "Bearer k3y"
            self.send_response(200 if allowed and self.path == "/v1/embeddings" else 401)
            self.end_headers()
            data = [{"index": at, "embedding": vector(text)} for at, text in enumerate(texts)]
            self.wfile.write(json.dumps({"data": data}).encode())

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.texts = []
    Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("EMBEDDING_MODEL", "toy")
    monkeypatch.setenv("EMBEDDING_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
    monkeypatch.setenv("EMBEDDING_API_KEY", "k3y")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


def test_words_alone_find_each_kind_in_english_and_chinese(search):
    assert status().startswith("lexical matching alone")
    found = search("Why did refunds rise in the Pacific?")
    assert len(found.patterns) == 3
    assert found.examples[0].name == "Which product is refunded most?"
    assert found.passages[0].name == "docs/handbook.md: Refunds"
    assert {"metric:lateness", "column:orders.region"} <= set(found.graph.nodes)
    assert search("为什么仓库暂停发货？").passages[0].name.endswith("盘点")
    assert search("每个地区营业额").nodes[0].name == "revenue"
    assert search("who gets the receipts").examples[0].private


def test_an_endpoint_gets_no_values_and_the_index_follows_edits(shop, search, endpoint, home):
    assert "indexed with toy" in build_index(shop)
    assert search(WEATHER).passages[0].name.endswith("Couriers")
    search("did Ada Quill or x@y.example buy more web orders in the pacific than order 100234?")
    sent = " ".join(endpoint.texts).lower()
    for word in ("zebulon", "west", "pacific", "quill", "x@y", "100234", "web", "buyer", "receipt"):
        assert not re.search(rf"\b{word}", sent)

    endpoint.texts.clear()
    (shop.folder / "docs/handbook.md").write_text("# Roads\n\nSnow shuts the pass.")
    assert [hit.name for hit in search(WEATHER).passages] == ["docs/handbook.md: Roads"]
    assert len(endpoint.texts) == 2
    shutil.rmtree(home / "index")
    assert search(WEATHER).passages
    next(home.glob("index/*/chroma.sqlite3")).write_text("damaged")
    assert search(WEATHER).passages


def test_words_take_over_when_the_endpoint_refuses(search, endpoint, monkeypatch):
    monkeypatch.setenv("EMBEDDING_API_KEY", "wr0ng")
    found = search("when is a refund booked?")
    assert "HTTP 401" in found.problem
    assert "wr0ng" not in found.problem + status()
    assert found.passages[0].name.endswith("Refunds")


def test_the_local_model_finds_a_passage_that_shares_no_word(shop, search):
    assert not search(WEATHER).passages
    if "could not be downloaded" in (outcome := build_index(shop, download=True)):
        pytest.skip(outcome)
    assert search(WEATHER).passages[0].name.endswith("Couriers")


def test_the_chain_shows_what_was_retrieved_without_waiting_for_it(shop):
    inv = agl.investigate("Why did refunds rise in February?", workspace=shop, review="steps")
    assert list(inv.steps[0].df) == ["kind", "name", "score", "text"]
    assert inv.pending.step_id == inv.step("overall").id
    assert "See also docs/handbook.md: Refunds [s1]" in inv.approve(rest=True).answer
    assert inv.drop_step("overall").result.empty


def test_plain_data_does_not_import_chromadb(endpoint):
    script = """import sys, pandas as pd, agentgraph_lab as agl
from agentgraph_lab.agents.retriever import retrieved
inv = agl.investigate("What is the total amount?", pd.DataFrame({"amount": [1.5, 2.5]}))
assert retrieved(inv._run).patterns and "chromadb" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert not endpoint.texts
