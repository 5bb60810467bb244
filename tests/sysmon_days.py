"""The security workspace's simulation, and what tests of incidents share."""

import importlib.util
import json
import sys

import agentgraph_lab as agl

FOLDER = agl.Workspace("security").folder
SCENARIO = json.loads((FOLDER / "scenario.json").read_text())

_spec = importlib.util.spec_from_file_location(
    "sysmon_simulation", FOLDER / "simulation/__init__.py"
)
simulation = sys.modules[_spec.name] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(simulation)


def ask(question, data=None, **options):
    options = {"model": False, "workspace": "security" if data is None else None} | options
    return agl.investigate(question, data, **options)


def incidents(inv):
    """The members of each incident, by its origin."""
    found = inv.findings.query("kind == 'incident'")
    return {row.subject["origin"]: set(row.members) for row in found.itertuples()}
