"""Patterns and examples saved for data that has no workspace, by the data's identity."""

import json
from pathlib import Path
from typing import Any

from filelock import FileLock

from agentgraph_lab.errors import StoreError
from agentgraph_lab.store.journal import write_atomically
from agentgraph_lab.store.runs import Store

FORMAT = 1


class Learned:
    def __init__(self, store: Store, source: str) -> None:
        self._store = store
        self.path: Path = store.home / "learned" / f"{source}.json"

    def read(self) -> dict[str, Any]:
        """`patterns` and `examples`, each a list of plain records."""
        try:
            content = json.loads(self.path.read_text("utf-8"))
            newer = content.pop("format") > FORMAT
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            return {}
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise StoreError(f"{self.path} cannot be read ({error}). Mend or delete it.") from None
        if newer:
            raise StoreError(f"{self.path} is of a newer format. Upgrade agentgraph-lab.")
        return dict(content)

    def put(self, section: str, entry: dict[str, Any], key: str) -> None:
        """In place of any entry with the same `key`."""
        try:
            self._store.make_folder("learned")
            with FileLock(f"{self.path}.lock"):
                content = {"format": FORMAT, **self.read()}
                others = [known for known in content.get(section, []) if known[key] != entry[key]]
                content[section] = [*others, entry]
                text = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
                write_atomically(self.path, lambda draft: draft.write_text(text, "utf-8"))
        except OSError as error:
            raise StoreError(f"{self.path} cannot be written: {error.strerror}.") from None
