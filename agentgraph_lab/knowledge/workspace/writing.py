"""Changing a workspace's files without losing what a person wrote in them."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.workspace.document import Document
from agentgraph_lab.knowledge.workspace.files import WORKSPACE_FORMAT
from agentgraph_lab.settings import load_settings
from agentgraph_lab.sources.fingerprints import digest
from agentgraph_lab.store.journal import write_atomically


def plain(record: object) -> Any:
    """A record as the dicts and lists of a file."""
    return msgspec.json.decode(msgspec.json.encode(record))


@contextmanager
def edited(path: Path, check: Callable[[str], object] | None = None) -> Iterator[dict[str, Any]]:
    """A file's content to change in place. If it changed and passes `check`, it is written."""
    from agentgraph_lab.knowledge.workspace import yaml_text

    with writing(path), FileLock(scratch_file(path, ".lock")):
        document, is_json = Document(path), path.suffix == ".json"
        text = document.text.replace("\r\n", "\n")
        content = document.data if is_json else yaml_text.load(text)
        content = content or {"version": WORKSPACE_FORMAT}
        before = repr(content)
        yield content
        if repr(content) != before:
            changed = json_text(content) if is_json else yaml_text.dump(content, text)
            if check:
                check(changed)
            write_text(path, changed.replace("\n", "\r\n") if "\r\n" in document.text else changed)


def section(content: dict[str, Any], *keys: str) -> Any:
    """The entries under these keys, made if they are absent."""
    for key in keys:
        if content.get(key) is None:
            content[key] = {}
        content = content[key]
    return content


def listed(content: dict[str, Any], key: str) -> Any:
    if content.get(key) is None:
        content[key] = []
    return content[key]


def json_text(content: object) -> str:
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


def write_text(path: Path, text: str) -> None:
    def write(draft: Path) -> None:
        draft.write_text(text, "utf-8", newline="")
        if path.exists():
            shutil.copymode(path, draft)

    with writing(path):
        write_atomically(path.resolve(), write)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Check its access.") from None


def scratch_file(owner: Path, suffix: str) -> Path:
    """A place for what concerns this machine only, and so stays out of the workspace."""
    folder = load_settings().home / "workspaces"
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")
    return folder / f"{digest(str(owner))}{suffix}"
