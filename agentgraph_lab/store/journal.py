"""One run's folder: an append-only journal, Parquet results and the last state."""

from __future__ import annotations

import getpass
import json
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from threading import Lock
from typing import Any

import pandas as pd
import pyarrow as pa
from filelock import FileLock, Timeout

from agentgraph_lab.errors import StoreError

FORMAT = 1
Event = dict[str, Any]


def write_atomically(path: Path, write: Callable[[Path], object]) -> None:
    """Readers see the old file or the whole new one, even if the process dies."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        write(draft)
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def make_home(home: Path) -> None:
    """Whatever makes the store's folder has it ignore itself in git."""
    if not home.exists():
        home.mkdir(parents=True, exist_ok=True)
        (home / ".gitignore").write_text("*\n")


def read_events(folder: Path) -> list[Event]:
    """The journal's events. A line torn by a crash is passed over."""
    events = []
    for line in (folder / "journal.jsonl").read_bytes().splitlines():
        with suppress(ValueError):
            events.append(json.loads(line))
    if not events or events[0].get("event") != "start":
        raise StoreError(f"The journal of run {folder.name} has no beginning, so it cannot open.")
    if events[0]["format"] > FORMAT:
        raise StoreError(
            f"Run {folder.name} is stored in format {events[0]['format']}, but this version of "
            f"agentgraph-lab reads up to format {FORMAT}. Upgrade agentgraph-lab to open it."
        )
    return events


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"


class Journal:
    """Keeps everything in memory too, so a run survives a disk that refuses to be written.

    `failure` then says why. Events that were not written are tried again with the next one.
    """

    def __init__(self, folder: Path, events: list[Event] | None = None) -> None:
        self.folder = folder
        self.events = events or []
        self.failure: str | None = None
        self._written = len(self.events)
        self._frames: dict[str, pd.DataFrame] = {}
        self._append_lock = Lock()

    @property
    def home(self) -> Path:
        return self.folder.parent.parent

    @property
    def start(self) -> Event:
        return self.events[0]

    def select(self, *kinds: str) -> list[Event]:
        return [event for event in self.events if event["event"] in kinds]

    def record(self, kind: str, /, **details: Any) -> None:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        line = json.dumps({"event": kind, "at": now, "by": _user(), **details}, default=str)
        with self._append_lock:
            self.events.append(json.loads(line))
            with self._writing():
                self._flush()

    def _flush(self) -> None:
        path = self.folder / "journal.jsonl"
        if not self._written:
            text = "".join(f"\n{json.dumps(event)}" for event in self.events).lstrip()
            write_atomically(path, lambda draft: draft.write_text(text))
            self._written = len(self.events)
        for event in self.events[self._written :]:
            with path.open("a") as journal:
                # The break comes first, so that a torn line cannot swallow this one.
                journal.write(f"\n{json.dumps(event)}")
            self._written += 1

    def keep_result(self, key: str, frame: pd.DataFrame, **details: Any) -> None:
        """The file is whole before the journal mentions it."""
        self._frames[key] = frame
        # A result that Parquet cannot hold is computed again on resume.
        with self._writing(), suppress(pa.ArrowException):
            write_atomically(self.folder / f"{key}.parquet", frame.to_parquet)
        self.record("result", key=key, rows=len(frame), **details)

    def find_result(self, key: str) -> tuple[pd.DataFrame, Event] | None:
        event = next((e for e in reversed(self.select("result")) if e["key"] == key), None)
        if event is None:
            return None
        if key not in self._frames:
            try:
                self._frames[key] = pd.read_parquet(self.folder / f"{key}.parquet")
            except (OSError, pa.ArrowException):
                return None
        return self._frames[key], event

    def keep_state(self, state: object) -> None:
        text = json.dumps(state, allow_nan=False)
        with self._writing():
            write_atomically(self.folder / "state.json", lambda draft: draft.write_text(text))

    @contextmanager
    def exclusively(self) -> Iterator[None]:
        """Hold the run against other processes, and catch up with what they recorded."""
        if self._deleted():
            raise StoreError(
                f"Run {self.folder.name} has been deleted, so it cannot be changed. "
                "Ask its question again for a new run."
            )
        self.failure = None
        lock = FileLock(self.folder / "lock", timeout=2)
        with self._writing():
            try:
                lock.acquire()
            except Timeout:
                raise StoreError(
                    f"Run {self.folder.name} is busy in another kernel. Try again when it rests."
                ) from None
        try:
            if self._written == len(self.events):
                with suppress(OSError):
                    self.events = read_events(self.folder)
                    self._written = len(self.events)
            yield
        finally:
            lock.release()

    def _deleted(self) -> bool:
        with suppress(OSError):
            return self._written > 0 and not (self.folder / "journal.jsonl").exists()
        return False

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with suppress(OSError):
            # A folder that was there once and is gone has been deleted, and must stay so.
            if not self._written:
                make_home(self.home)
                self.folder.mkdir(parents=True, exist_ok=True)
        try:
            yield
        except OSError as error:
            self.failure = os.strerror(error.errno) if error.errno else str(error)
            if not self.folder.is_dir():
                self.failure = "it was deleted" if self._written else "the folder cannot be created"
