"""The folder that holds all runs. Each run has its own files, so kernels can share it."""

import json
import re
import secrets
import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from agentgraph_lab.errors import StoreError
from agentgraph_lab.settings import load_settings
from agentgraph_lab.store.journal import FORMAT, Event, Journal, make_home, read_events


class Store:
    def __init__(self, home: Path) -> None:
        self.home = home

    def make_folder(self, name: str) -> Path:
        """A folder beside the runs."""
        make_home(self.home)
        (self.home / name).mkdir(exist_ok=True)
        return self.home / name

    def create(self, source: str, **details: Any) -> Journal:
        """The id ends in part of the source's identity, to find related runs without reading."""
        run_id = f"{datetime.now():%Y%m%d}-{secrets.token_hex(3)}{source[:4]}"
        journal = Journal(self.home / "runs" / run_id)
        journal.record("start", format=FORMAT, id=run_id, source=source, **details)
        return journal

    def open(self, run_id: str) -> Journal:
        folder = self._folder(run_id)
        try:
            return Journal(folder, read_events(folder))
        except OSError as error:
            raise StoreError(f"Run {run_id} cannot be read: {error.strerror}.") from None

    def journals(self, source: str | None = None) -> list[list[Event]]:
        """The events of each readable run, oldest run first; only those on `source` if given."""
        found = []
        for folder in self._folders(f"*{(source or '')[:4]}"):
            with suppress(OSError, StoreError):
                events = read_events(folder)
                if source in (None, events[0]["source"]):
                    found.append(events)
        return sorted(found, key=lambda events: events[0]["at"])

    def state(self, run_id: str) -> Any:
        """The run as it last came to rest, or `None`."""
        try:
            return json.loads((self._folder(run_id) / "state.json").read_text())
        except (OSError, ValueError, StoreError):
            return None

    def is_running(self, run_id: str) -> bool:
        try:
            with FileLock(self._folder(run_id) / "lock", timeout=0):
                return False
        except OSError as error:
            return isinstance(error, Timeout)

    def size(self, run_id: str | None = None) -> int:
        """Bytes on disk, of one run or of all."""
        total = 0
        for folder in self._folders(run_id or "*"):
            for file in folder.glob("*"):
                with suppress(OSError):
                    total += file.stat().st_size
        return total

    def delete(self, run_id: str) -> None:
        try:
            shutil.rmtree(self._folder(run_id))
        except OSError as error:
            raise StoreError(f"Run {run_id} cannot be deleted: {error.strerror}.") from None

    def _folders(self, pattern: str) -> list[Path]:
        try:
            return list((self.home / "runs").glob(pattern))
        except OSError:
            return []

    def _folder(self, run_id: str) -> Path:
        valid = isinstance(run_id, str) and re.fullmatch(r"[\w-]+", run_id)
        if not valid or not (folders := self._folders(run_id)):
            raise StoreError(
                f"There is no run {run_id!r} in {self.home}. agl.history() lists those there are."
            )
        return folders[0]


def current_store() -> Store:
    return Store(load_settings().home)
