"""The simulation of the microservices workspace, and a short way to ask about it."""

import runpy
from functools import cache

import agentgraph_lab as agl

_SIMULATION = runpy.run_path(str(agl.Workspace("microservices").folder / "simulation.py"))
Fault, simulate = _SIMULATION["Fault"], _SIMULATION["simulate"]
SPIKE = "Why did checkout latency spike at 03:00?"


@cache
def shop(service="fraud-check", kind="cpu", size=420):
    """Three hours of calm, then a fault."""
    return simulate([Fault(service, kind, "03:00", size, release="v9")], seed=1, minutes=200)


def ask(question, data=None, **options):
    options = {"model": False, "review": "none", "fresh": True} | options
    return agl.investigate(question, data, **options)


def ranked(inv, role=None):
    found = inv.findings[inv.findings["kind"] == "service"]
    return list(found["label"][found["role"] == role] if role else found["label"])
