"""A snapshot written out by hand, so that drawing is tested apart from the analysis."""

HOSTILE = "<img src=x onerror=alert(1)> O'Brien $5 & $6"


def chart(kind, labels, values, **more):
    defaults = {"style": "number", "groups": [], "marked": [], "legend": {}, "prominence": 0}
    return {"kind": kind, "title": "Revenue", "labels": labels, "values": values, **defaults} | more


def step(number, after=(), **more):
    preview = {
        "columns": ["region", "baseline", "current"],
        "rows": [["West", 1840000.5, 1610000.0], [None, 0.123456, 7]],
        "total": 40,
        "cut": False,
        "row_level": False,
    }
    return {
        "id": f"s{number}",
        "name": f"step_{number}",
        "type": "SqlQuery",
        "title": "Revenue by region",
        "why": "To see where the change is.",
        "status": "done",
        "after": [f"s{parent}" for parent in after],
        "query": "SELECT region FROM orders WHERE units < 3",
        "proposed_query": None,
        "params": {},
        "edited": False,
        "seconds": 0.25,
        "decision": "branch",
        "verdict": [{"text": "The West stands out."}],
        "assessment": {"non_empty": True, "proximity": 0.6, "sufficient": False, "plausible": True},
        "repair_log": [],
        "preview": preview,
        "chart": None,
    } | more


def snapshot(**more):
    cells = [
        {"step": "s1", "row": 0, "column": "current", "value": 1610000.0},
        {"step": "s1", "row": 0, "column": "baseline", "value": 1840000.5},
    ]
    fall = {"text": "12.5%", "step": "s1", "value": 0.12500023777, "cells": cells}
    bridge = chart("waterfall", ["February", "West", "March"], [1840, -230, 1610], prominence=2)
    start = {"at": "2024-04-02T09:30:00.000+00:00", "by": "ana", "action": "started", "step": None}
    return {
        "version": 1,
        "id": "20240402-abc",
        "revision": 9,
        "started": start["at"],
        "question": "Why did revenue fall in March?",
        "status": "done",
        "outcome": "answered",
        "goal": None,
        "reading": "revenue in orders · March 2024 against February 2024",
        "pending": None,
        "answer": [
            {"text": "Revenue fell "},
            {**fall, "calculation": "abs(({0} - {1}) / {1})"},
            {"text": " "},
            {"text": "[s1]", "step": "s1"},
        ],
        "caveats": [[{"text": "March has two more days."}]],
        "differences": [],
        "findings": [],
        "steps": [
            step(1),
            step(2, [1]),
            step(3, [1]),
            step(4, [1]),
            step(5, [1, 3, 4]),
            step(6, [5], status="superseded"),
            step(7, [5], status="dead_end"),
            step(8, [5]),
            step(9, [8], chart=bridge),
        ],
        "sources": [{"table": "orders", "origin": "DataFrame", "rows": 900, "fingerprint": "f"}],
        "audit": [{**start, "detail": "", "before": None, "after": None}],
        "versions": {},
        "model": None,
    } | more
