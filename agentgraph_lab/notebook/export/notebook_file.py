"""Reading a notebook's file, and running it in memory."""

import json
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from nbformat import NotebookNode
from traitlets.config import Config

from agentgraph_lab.errors import AgentGraphError, InputError
from agentgraph_lab.notebook.export.cell_outputs import TERMINAL_CODE

# A socket's whole path may have about 100 bytes.
_LONGEST_SOCKET_FOLDER = 80


def read_notebook(path: Path) -> NotebookNode:
    problems: dict[str, Any] = {}
    try:
        # Given bytes, json knows the encodings and marks that Windows' tools write.
        text = json.dumps(json.loads(path.read_bytes()))
        notebook: NotebookNode = nbformat.reads(text, 4, capture_validation_error=problems)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path} is not a Jupyter notebook: its JSON breaks at line {error.lineno}."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not a Jupyter notebook: its text is not UTF-8.") from None
    except nbformat.NBFormatError as error:
        raise InputError(f"Cannot read {path}: {error}.") from None
    # nbformat trips in many ways over JSON of another shape.
    except (
        ValueError,
        AttributeError,
        TypeError,
        KeyError,
        AssertionError,
        nbformat.ValidationError,
    ):
        raise InputError(f"{path} is not a Jupyter notebook.") from None
    # Other tools add keys that the schema does not know, which do no harm.
    problem = problems.get("ValidationError")
    if problem and problem.validator != "additionalProperties":
        raise InputError(f"{path} is not a valid notebook: {problem.message[:200]}.")
    return notebook


def was_never_run(notebook: NotebookNode) -> bool:
    cells = [cell for cell in notebook.cells if cell.cell_type == "code" and cell.source.strip()]
    return bool(cells) and not any(cell.outputs or cell.execution_count for cell in cells)


def execute(notebook: NotebookNode, folder: Path) -> None:
    """Run every cell in a new kernel that works in `folder`. No file of the notebook is written."""
    from jupyter_client.kernelspec import NoSuchKernel
    from nbclient import NotebookClient
    from nbclient.exceptions import CellExecutionError, DeadKernelError

    started: list[int] = []
    try:
        with TemporaryDirectory() as sockets:
            NotebookClient(
                notebook,
                config=_transport(notebook, sockets),
                resources={"metadata": {"path": str(folder)}},
                on_cell_execute=lambda cell, cell_index: started.append(cell_index + 1),
            ).execute()
    except NoSuchKernel as error:
        raise InputError(f"The notebook's kernel, {error.name}, is not installed.") from None
    except CellExecutionError as error:
        cause = re.sub(r"\s+", " ", TERMINAL_CODE.sub("", f"{error.ename}: {error.evalue}"))
        raise AgentGraphError(f"Cell {started[-1]} failed with {cause}") from None
    except DeadKernelError:
        raise AgentGraphError("The kernel died while the notebook ran.") from None


def _transport(notebook: NotebookNode, sockets: str) -> Config:
    """Sockets in a private folder, where they are known to work. TCP is not encrypted."""
    is_python = notebook.metadata.get("kernelspec", {}).get("language", "python") == "python"
    if os.name != "posix" or not is_python or len(os.fsencode(sockets)) > _LONGEST_SOCKET_FOLDER:
        return Config()
    return Config({"KernelManager": {"transport": "ipc", "ip": f"{sockets}/kernel"}})
