"""Listing and deleting stored runs."""

from collections.abc import Iterable

import pandas as pd

from agentgraph_lab.store.runs import current_store

COLUMNS = ["id", "started", "question", "data", "status", "outcome", "answer", "bytes"]


def history(search: str | None = None) -> pd.DataFrame:
    """Past investigations, newest first; with `search`, those whose text holds all its words.

    `attrs` gives the store's `home` and its size in `bytes`.
    """
    store = current_store()
    rows = []
    for events in reversed(store.journals()):
        start = events[0]
        state = store.state(start["id"]) or {}
        if state.get("revision") != len(events):
            # It recorded more after it last came to rest: it still runs, or its process died.
            state = {"status": "running" if store.is_running(start["id"]) else "stopped"}
        row = {
            "id": start["id"],
            "started": start["at"],
            "question": start["question"],
            "data": ", ".join(start["locations"]),
            "status": state["status"],
            "outcome": state.get("outcome"),
            "answer": "".join(span["text"] for span in state.get("answer", [])),
            "bytes": store.size(start["id"]),
        }
        text = " ".join(str(value) for value in row.values()).casefold()
        if all(word in text for word in (search or "").casefold().split()):
            rows.append(row)
    frame = pd.DataFrame(rows, columns=COLUMNS)
    frame["started"] = pd.to_datetime(frame["started"], utc=True).dt.floor("s")
    frame.attrs = {"home": str(store.home), "bytes": store.size()}
    return frame


def delete(id: str | Iterable[str]) -> None:
    """Remove a stored run, or several, with their results and recorded decisions."""
    store = current_store()
    for run_id in list(id) if isinstance(id, Iterable) and not isinstance(id, str) else [id]:
        store.delete(run_id)
