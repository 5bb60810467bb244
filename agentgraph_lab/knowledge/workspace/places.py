"""Where workspaces are found, and which may be changed."""

import os
import shutil
from pathlib import Path

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.workspace.files import WORKSPACE
from agentgraph_lab.knowledge.workspace.writing import writing

_PACKAGE = Path(__file__).resolve().parents[2]
# Inside the package in a wheel, and beside it in a checkout.
BUNDLED = (_PACKAGE if (_PACKAGE / "workspaces").is_dir() else _PACKAGE.parent) / "workspaces"


def as_path(name: object) -> Path:
    if not isinstance(name, str | os.PathLike) or not str(name).strip() or "\0" in str(name):
        raise InputError("Give a workspace by its name or its folder.")
    return Path(os.path.expanduser(name))  # noqa: PTH111 - never raises


def find(name: Path) -> Path | None:
    folders = (home / name for home in (Path(), Path("workspaces"), BUNDLED))
    return next((f.resolve() for f in folders if os.path.isfile(f / WORKSPACE)), None)  # noqa: PTH113


def missing(name: Path) -> InputError:
    homes = (Path(), Path("workspaces"), BUNDLED)
    known = sorted({file.parent.name for home in homes for file in home.glob(f"*/{WORKSPACE}")})
    return InputError(
        f"There is no workspace {name}: no such folder holds a {WORKSPACE}. "
        f"Choose from {', '.join(known)}, or make it with: agentgraph setup {name} DATA..."
    )


def require_writable(folder: Path) -> None:
    if folder.parent == BUNDLED:
        why = "comes with agentgraph-lab"
    elif not os.access(folder, os.W_OK):
        why = "is read-only"
    else:
        return
    raise InputError(
        f"The workspace {folder.name} {why}, so it cannot be changed. "
        f'Work on a copy: agl.Workspace("{folder.name}").copy("my-{folder.name}").'
    )


def copy_files(folder: Path, target: Path) -> None:
    """Files that are there stay. Copies are writable, and workspace.yaml comes last."""
    files = [file.relative_to(folder) for file in folder.rglob("*") if file.is_file()]
    for file in sorted(files, key=lambda file: file == Path(WORKSPACE)):
        left_out = {".env", ".git", ".ipynb_checkpoints", "__pycache__"} & set(file.parts)
        with writing(target / file):
            if not left_out and not (target / file).exists():
                (target / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(folder / file, target / file)
