"""Changing a workspace's files without losing what a person wrote in them."""

import copy
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import xxhash
from filelock import FileLock

from agentgraph_lab.errors import InputError
from agentgraph_lab.knowledge.workspace.files import WORKSPACE_FORMAT
from agentgraph_lab.settings import load_settings
from agentgraph_lab.store.journal import write_atomically


def plain(record: object) -> Any:
    """A record as the dicts and lists of a file."""
    return msgspec.json.decode(msgspec.json.encode(record))


@contextmanager
def edited(path: Path) -> Iterator[dict[str, Any]]:
    """The content of a JSON file, written back whole if it was changed."""
    with _writing(path), _lock(path):
        text = path.read_text("utf-8-sig") if path.exists() else ""
        content = json.loads(text) if text.strip() else {"version": WORKSPACE_FORMAT}
        before = copy.deepcopy(content)
        yield content
        if content != before:
            write_text(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def write_text(path: Path, text: str) -> None:
    def write(draft: Path) -> None:
        draft.write_text(text, "utf-8", newline="")
        if path.exists():
            shutil.copymode(path, draft)

    write_atomically(path, write)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Check its access.") from None


def _lock(path: Path) -> FileLock:
    """Kept out of the workspace, which belongs in git."""
    name = xxhash.xxh3_64_hexdigest(bytes(path))
    return FileLock(load_settings().home / "locks" / name)
