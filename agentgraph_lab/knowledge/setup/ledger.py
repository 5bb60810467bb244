"""What set-up has written, so that it can tell its own entries from a person's."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from agentgraph_lab.chain.pattern import Record
from agentgraph_lab.knowledge.workspace import Workspace
from agentgraph_lab.knowledge.workspace.access import changing
from agentgraph_lab.knowledge.workspace.document import Document
from agentgraph_lab.knowledge.workspace.files import LEDGER, LedgerFile, entry_name, read_record
from agentgraph_lab.knowledge.workspace.writing import edited, listed, plain, section
from agentgraph_lab.sources.fingerprints import digest


class Offers:
    """Writes an entry once. One that is then changed or deleted is a person's decision."""

    def __init__(self, content: dict[str, Any], offered: dict[str, str]) -> None:
        self._content, self._offered = content, offered
        self.added = 0

    def entry(self, keys: Sequence[str], value: Any) -> bool:
        """Whether the file now holds `value`. Text that nobody has touched is kept current."""
        name, value = entry_name(*keys), plain(value)
        held: Any = self._content
        for key in keys:
            # An anchor shares the entries under it with other places.
            if getattr(getattr(held, "anchor", None), "value", None):
                return False
            held = (held or {}).get(key)
        is_new = held is None and name not in self._offered
        if is_new or (isinstance(held, str) and self._offered.get(name) == _hash(held)):
            if held != value:
                section(self._content, *keys[:-1])[keys[-1]] = held = value
            self._offered[name] = _hash(value)
            self.added += is_new
        self._offered.setdefault(name, "")
        return bool(held == value)

    def items(self, key: str, values: Sequence[Record], identity: Sequence[str]) -> None:
        """Add to a list, whose entries are told apart by the fields in `identity`."""
        held = {_name(key, entry, identity) for entry in self._content.get(key) or []}
        for value in map(plain, values):
            name = _name(key, value, identity)
            if name not in held and name not in self._offered:
                listed(self._content, key).append(value)
                self._offered[name] = _hash(value)
                self.added += 1
            self._offered.setdefault(name, "")

    def withdraw(self, key: str, identity: Sequence[str]) -> None:
        """Take back the list's entries that nobody has touched, so they can be offered afresh."""
        entries = self._content.get(key) or []
        for entry in list(entries):
            name = _name(key, entry, identity)
            if self._offered.get(name) == _hash(entry):
                entries.remove(entry)
                del self._offered[name]


@contextmanager
def offering(workspace: Workspace, file: str) -> Iterator[Offers]:
    """The ledger is written last: after a crash, entries pass for a person's, and so are safe."""
    path = workspace.folder / LEDGER
    read_record(Document(path), LedgerFile)
    with edited(path) as ledger, changing(workspace.folder, file, try_data=False) as content:
        yield Offers(content, section(ledger, "offered", file))


def _name(key: str, entry: dict[str, Any], identity: Sequence[str]) -> str:
    parts = [entry[field] for field in identity]
    return entry_name(key, *(", ".join(p) if isinstance(p, list) else str(p) for p in parts))


def _hash(value: object) -> str:
    return digest(json.dumps(value, sort_keys=True))[:8]
