"""A small pattern that follows messages from one sender, round by round, and gives evidence."""

import pandas as pd
from sqlglot import exp

from agentgraph_lab.chain import (
    Assessment,
    Entity,
    Event,
    EvidenceGraph,
    Finding,
    Goal,
    Lead,
    Link,
    ResultRows,
    say,
)
from agentgraph_lab.chain.pattern import Pattern, PatternStep
from agentgraph_lab.knowledge.questions import READERS
from agentgraph_lab.knowledge.reading.asked import Reader
from agentgraph_lab.patterns.library import built_in
from agentgraph_lab.registry import gathered
from agentgraph_lab.rules import RULES

HOSTILE = "<img src=x onerror=alert(1)>"
PATH = r"C:\Users\someone\AppData\Local\Temp\a very long folder name\stage-two.dll"
GUID = "{8f1c2a7e-55d1-4b0c-9a3e-0123456789ab}"
CHINESE = "财务部共享服务器上的年度报表"
QUESTION = "Follow the relay from ana"
COLOUR = "#33aa77"


def messages():
    rows = [
        ("ana", "bo", "user"),
        ("ana", HOSTILE, "process"),
        ("bo", GUID, "process"),
        (HOSTILE, PATH, "file"),
        (HOSTILE, CHINESE, "host"),
        (GUID, "ana", "user"),
    ]
    frame = pd.DataFrame(rows, columns=["sender", "receiver", "kind"])
    return frame.assign(sent=pd.date_range("2024-03-01 09:00", periods=len(rows), freq="7min"))


def register(patch):
    """`patch` is a `pytest.MonkeyPatch`."""
    first = PatternStep("round_1", uses="relay", rule="relay")
    patch.setitem(built_in(), "relay", Pattern("relay", QUESTION, reader="relay", steps=(first,)))
    patch.setitem(READERS, "relay", Reader(lambda asked: float("relay" in asked.question), _read))
    patch.setitem(gathered("agentgraph_lab.steps", "TEMPLATES"), "relay", _query)
    patch.setitem(RULES, "relay", _judge)


def _read(asked):
    return Goal("relay", "messages", {"start": asked.question.partition(" from ")[2]})


def _query(context):
    senders = context.step.params.get("senders", [context.goal.params["start"]])
    return exp.select("*").from_("messages").where(exp.column("sender").isin(*senders))


def _judge(context):
    step, start = context.step, context.goal.params["start"]
    rows = context.frame.to_dict("records")
    entities = [
        Entity(
            row["receiver"],
            row["kind"],
            row["receiver"],
            properties={"heard from": row["sender"], "at": row["sent"]},
            follow_up=f"Follow the relay from {row['receiver']}",
            color=COLOUR if row["kind"] == "host" else None,
        )
        for row in rows
    ]
    evidence = EvidenceGraph(
        (Entity(start, "user", start, "start"), *entities),
        tuple(Link(r["sender"], r["receiver"], "told", main=r["kind"] != "file") for r in rows),
        tuple(Event(r["sent"].isoformat(), r["receiver"], f"{r['receiver']} heard") for r in rows),
    )
    number, words = len(context.ancestors) + 1, say("run.rows", rows=len(rows))
    senders = sorted({row["receiver"] for row in rows} - {start})
    title = say("run.verbatim", text=f"Round {number + 1}")
    lead = Lead(
        f"round_{number + 1}", "SqlQuery", title, title, "relay", "relay", {"senders": senders}
    )
    last = ResultRows(step.id, (len(rows) - 1,) if rows else ())
    members = tuple(senders)
    finding = Finding(
        "observation",
        "fact",
        {},
        step.name,
        words,
        (step.id,),
        members=members,
        prose=(words,),
        rows=last,
    )
    return Assessment(
        words,
        findings=(finding,),
        leads=(lead,) if senders else (),
        outcome="answered",
        shown=True,
        caption=say("run.verbatim", text=f"Messages of round {number}"),
        evidence=evidence,
    )
