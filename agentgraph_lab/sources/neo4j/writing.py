"""The only code that writes to a server. No step can reach it."""

from collections.abc import Collection, Iterator, Mapping
from datetime import date
from typing import Any

import pandas as pd

from agentgraph_lab.errors import InputError
from agentgraph_lab.sources.neo4j.cypher_text import name
from agentgraph_lab.sources.neo4j.discovery import ABOUT
from agentgraph_lab.sources.neo4j.server import Server

_BATCH = 5_000


class Writer:
    """Nodes are known by their `id`. A load that is cut short is marked as unfinished."""

    def __init__(self, server: Server) -> None:
        self._server = server

    def begin(self, labels: Collection[str], replace: bool) -> None:
        """With `replace`, the nodes with these labels go, and all that was loaded before."""
        earlier = self._run(f"MATCH (x:{ABOUT}) UNWIND x.labels AS label RETURN label")
        wanted = sorted({*labels, *(label for (label,) in earlier)})
        taken = [own for own in wanted if self._run(f"MATCH (x:{name(own)}) RETURN 1 LIMIT 1")]
        if taken and not replace:
            raise InputError(
                f"{self._server.title} already has nodes labelled {', '.join(taken)}. Nothing was "
                "changed. To delete those and load afresh, add --replace (replace=True)."
            )
        about = {"labels": sorted({*labels, *taken}), "finished": False}
        self._run(f"MERGE (x:{ABOUT}) SET x = $about", about=about)
        for label in taken:
            for match in (f"(:{name(label)})-[x]-()", f"(x:{name(label)})"):
                some = f"MATCH {match} WITH DISTINCT x LIMIT {_BATCH} DELETE x RETURN count(*)"
                while self._run(some)[0][0]:
                    pass
        for label in labels:
            self._run(f"CREATE INDEX IF NOT EXISTS FOR (x:{name(label)}) ON (x.id)")
        self._run("CALL db.awaitIndexes()")

    def nodes(self, label: str, frame: pd.DataFrame) -> None:
        for rows in _batches(frame):
            self._run(f"UNWIND $rows AS row CREATE (x:{name(label)}) SET x = row", rows=rows)

    def edges(self, source: str, kind: str, target: str, frame: pd.DataFrame) -> None:
        """The columns `source` and `target` hold ids, and the others become properties."""
        query = (
            f"UNWIND $rows AS row MATCH (a:{name(source)} {{id: row[0]}}) "
            f"MATCH (b:{name(target)} {{id: row[1]}}) CREATE (a)-[x:{name(kind)}]->(b) "
            "SET x = row[2]"
        )
        for rows in _batches(frame):
            self._run(query, rows=[[row.pop("source"), row.pop("target"), row] for row in rows])

    def finish(self, about: Mapping[str, Any]) -> None:
        self._run(f"MATCH (x:{ABOUT}) SET x += $about", about={**about, "finished": True})

    def _run(self, query: str, **params: Any) -> list[Any]:
        with self._server.session("WRITE") as session:
            return [tuple(row) for row in session.run(query, params)]


def _batches(frame: pd.DataFrame) -> Iterator[list[dict[Any, Any]]]:
    for start in range(0, len(frame), _BATCH):
        records = frame.iloc[start : start + _BATCH].to_dict("records")
        yield [{k: _stored(v) for k, v in row.items() if pd.isna(v) is not True} for row in records]


def _stored(value: Any) -> Any:
    if isinstance(value, pd.Timestamp):
        return value.to_pydatetime()
    return value if isinstance(value, str | int | float | date | list) else str(value)
