"""Runs as a notebook's outputs hold them, and how to find each one's last state."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentgraph_lab.errors import InputError
from agentgraph_lab.report.html import render_investigation, saved_form
from agentgraph_lab.report.snapshot import SNAPSHOT_FORMAT, Snapshot
from agentgraph_lab.settings import load_settings
from agentgraph_lab.store.runs import Store

METADATA_KEY = "agentgraph"


def output_metadata(snapshot: Snapshot, home: Path) -> dict[str, Any]:
    """The store's place is relative, so that it still holds when the folder moves."""
    # On Windows there is no relative path to another drive.
    with suppress(ValueError):
        home = Path(os.path.relpath(home))
    saved = saved_form(snapshot)
    return {METADATA_KEY: {"id": saved["id"], "home": home.as_posix(), "snapshot": saved}}


def last_state(saved: Any, folder: Path) -> Snapshot:
    """An output's own snapshot, unless a store holds a later or fuller one of its run."""
    if not isinstance(saved, dict):
        saved = {}
    newest = checked(saved.get("snapshot"))
    for home in (folder / str(saved.get("home")), folder / ".agentgraph", load_settings().home):
        state = Store(home).state(newest["id"])
        revision = state.get("revision") if isinstance(state, dict) else None
        least = newest["revision"] + (0 if newest.get("abridged") else 1)
        if isinstance(revision, int) and revision >= least:
            newest = checked(state)
    return newest


def checked(snapshot: Any) -> Snapshot:
    """Anyone may have edited a notebook, so nothing in it is taken to have the right type."""
    import msgspec

    version = snapshot.get("version") if isinstance(snapshot, dict) else None
    if isinstance(version, int) and version > SNAPSHOT_FORMAT:
        raise InputError(
            f"An investigation is saved in format {version}, but this version of agentgraph-lab "
            f"reads up to format {SNAPSHOT_FORMAT}. Upgrade agentgraph-lab to export it."
        )
    try:
        typed = msgspec.convert(snapshot, Snapshot)
        # Drawing finds what types cannot: an unknown status, a chart with too few labels.
        render_investigation(typed)
    except (msgspec.ValidationError, ValueError, LookupError, ArithmeticError) as error:
        raise InputError(
            f"A saved investigation is damaged ({error}). Run its cell again."
        ) from None
    return typed
