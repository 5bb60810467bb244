"""Putting code into the notebook."""

from functools import cache

from ipylab.commands import CommandRegistry

from agentgraph_lab.report.markup import code_block


@cache
def _commands() -> CommandRegistry:
    return CommandRegistry()


def insert_cell(code: str) -> str:
    """Insert a cell below the active one, which a click on the widget has made its own.

    Only JupyterLab can be told to, so this returns HTML that shows the code as well.
    """
    return _inserted(
        code, "In JupyterLab this is now in a new cell below. Elsewhere, copy it from here."
    )


def run_in_new_cell(code: str, note: str) -> str:
    shown = _inserted(code, note)
    _commands().execute("notebook:run-cell")
    return shown


def _inserted(code: str, note: str) -> str:
    _commands().execute("notebook:insert-cell-below")
    _commands().execute("notebook:replace-selection", {"text": code})
    return f'<div class="agl-copied"><div class="agl-note">{note}</div>{code_block(code)}</div>'
