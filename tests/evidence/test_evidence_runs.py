import json
import re
import zipfile
from base64 import b64decode
from dataclasses import replace

import pytest
import relay
from bs4 import BeautifulSoup
from relay import CHINESE, GUID, HOSTILE, PATH

import agentgraph_lab as agl
from agentgraph_lab.chain import Entity, Event, EvidenceGraph, Link
from agentgraph_lab.chain.evidence import merged
from agentgraph_lab.notebook.widget.evidence_view import follow_up_cell


@pytest.fixture
def inv(monkeypatch):
    relay.register(monkeypatch)
    data = {"messages": relay.messages(), "people": relay.messages()[["receiver"]]}
    return agl.investigate(relay.QUESTION, data)


def names(inv):
    return {entity["name"] for entity in inv.to_dict()["evidence"]["entities"]}


def everything_in(file):
    """Its text, with that of its pictures and sheets."""
    if file.suffix == ".xlsx":
        with zipfile.ZipFile(file) as book:
            return "".join(book.read(name).decode() for name in book.namelist())
    text = file.read_text("utf-8")
    if file.suffix == ".html":
        images = BeautifulSoup(text, "html.parser").select("img")
        text += "".join(b64decode(image["src"].partition(",")[2]).decode() for image in images)
    return text + "".join(svg.read_text("utf-8") for svg in file.parent.glob("*_files/*"))


def test_later_pieces_override_prune_and_replace():
    first = EvidenceGraph(
        (Entity("a", "host", "A", "start", {"os": "x"}, "Why a?"), Entity("b", "host", "B")),
        (Link("a", "b", "calls"),),
        (Event(1, "b", "called"),),
    )
    second = EvidenceGraph((Entity("a", "host", "A2", properties={"ip": 1}),), drop=("b",))
    assert merged([first, second]) == EvidenceGraph(
        (Entity("a", "host", "A2", "start", {"os": "x", "ip": 1}, "Why a?"),)
    )
    assert merged([first, EvidenceGraph(replaces=True)]).entities == ()


def test_rounds_add_up_and_an_edit_takes_entities_away(inv):
    assert names(inv) == {"ana", "bo", HOSTILE, GUID, PATH, CHINESE}
    times = [event["time"] for event in inv.to_dict()["evidence"]["events"]]
    assert times == [sent.isoformat() for sent in relay.messages().sent]
    inv.edit("round_1", query=inv.step("round_1").query + " AND kind = 'user'")
    assert names(inv) == {"ana", "bo", GUID}


def test_a_follow_up_question_starts_from_its_entity(inv):
    entities = inv.to_dict()["evidence"]["entities"]
    question = next(e["follow_up"] for e in entities if e["id"] == HOSTILE)
    assert names(inv.ask(question)) == {HOSTILE, PATH, CHINESE}
    assert follow_up_cell("inv", "a {{{ key }}\nb") == "%%investigate --after inv\na { { { key }} b"


def test_a_finding_gives_rows_of_a_result_or_of_another_table(inv):
    assert list(inv.rows(1).receiver) == [HOSTILE]
    found = inv._run.now.findings
    found[0] = replace(found[0], rows="receiver = 'bo'", table="people")
    assert inv.rows(1).to_dict("records") == [{"receiver": "bo"}]


def test_every_captioned_table_stands_under_the_answer(inv):
    captions = [f"Messages of round {n}" for n in (1, 2, 3)]
    page = BeautifulSoup(inv._repr_html_(), "html.parser")
    assert [p.text for p in page.select(".agl-captioned > p")] == captions
    assert all(f"**{caption}**" in inv.answer for caption in captions)
    assert not page.select("[onerror]")


@pytest.mark.parametrize("ending", ["html", "md", "json", "xlsx"])
def test_a_report_holds_the_evidence_unless_rows_are_left_out(inv, tmp_path, ending):
    file = tmp_path / f"report.{ending}"
    whole = everything_in(inv.export(file))
    assert "heard from" in whole
    assert f"{CHINESE} heard" in whole
    if ending == "json":
        assert json.loads(whole)["evidence"]["links"]
    else:
        assert HOSTILE not in re.sub(r"```.*?```", "", whole, flags=re.DOTALL)
        assert ending == "xlsx" or "…\\stage-two.dll</text>" in whole
    bare = everything_in(inv.export(file, row_level=False))
    assert "timeline are left out" in bare
    assert not any(part in bare for part in (CHINESE[:4], "stage-two", "8f1c2a7e", "onerror"))
