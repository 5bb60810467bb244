"""How far set-up got with a workspace, on this machine."""

import json
from contextlib import suppress

from agentgraph_lab.knowledge.workspace import Workspace
from agentgraph_lab.knowledge.workspace.writing import scratch_file, write_text
from agentgraph_lab.sources.fingerprints import digest


class Progress:
    """Work stays done until the data, the proposer or one of the workspace's files changes."""

    def __init__(self, workspace: Workspace, inputs: str) -> None:
        self._folder, self._inputs = workspace.folder, inputs
        self._path = scratch_file(workspace.folder, ".json")
        self.done: list[str] = []
        with suppress(OSError, ValueError, LookupError, TypeError):
            stored = json.loads(self._path.read_text("utf-8"))
            if stored["state"] == self._state():
                self.done = list(stored["done"])

    def record(self, *work: str) -> None:
        self.done += [name for name in work if name not in self.done]
        write_text(self._path, json.dumps({"state": self._state(), "done": self.done}))

    def forget(self, stages: list[str]) -> None:
        """Work within a stage is named after it, as in "enrich orders"."""
        self.done = [name for name in self.done if name.partition(" ")[0] not in stages]

    def _state(self) -> str:
        patterns = ("*.yaml", "*.json", "docs/**/*.md", "docs/**/*.txt")
        files = sorted(file for pattern in patterns for file in self._folder.glob(pattern))
        return digest(self._inputs, *((f.name, f.read_bytes()) for f in files if f.is_file()))
