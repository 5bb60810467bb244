"""A widget lives as long as its cell's output. Left open, it would keep its data alive."""

from collections.abc import Callable
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

# Cut and paste, or an undo, brings a deleted cell back with its output, and the kernel is not told.
SPARED_DELETIONS = 5

# By cell id: the request that last ran the cell, and how to close what it showed.
_shown: dict[str, tuple[str, list[Callable[[], None]]]] = {}
_deleted: list[str] = []


def close_with_cell(shell: InteractiveShell, close: Callable[[], None]) -> None:
    """Call `close` when the running cell is run again, with whatever code, or has been deleted."""
    request = _request()
    if cell := request.get("metadata", {}).get("cellId"):
        _shown.setdefault(cell, (request["header"]["msg_id"], []))[1].append(close)
        if _sweep not in shell.events.callbacks["pre_run_cell"]:
            shell.events.register("pre_run_cell", _sweep)


def _request() -> dict[str, Any]:
    kernel = getattr(InteractiveShell.instance(), "kernel", None)
    return kernel.get_parent() if kernel else {}


def _sweep(_: object) -> None:
    request = _request()
    about = request.get("metadata", {})
    cell = about.get("cellId")
    # `%%capture` and `%run` run cells within the one request.
    if cell in _shown and _shown[cell][0] != request["header"]["msg_id"]:
        _close(cell)
    reported = dict.fromkeys([*_deleted, *about.get("deletedCells", ())])
    _deleted[:] = [gone for gone in reported if gone in _shown]
    while len(_deleted) > SPARED_DELETIONS:
        _close(_deleted.pop(0))


def _close(cell: str) -> None:
    for close in _shown.pop(cell)[1]:
        close()
