"""A notebook's cells, in order, as the parts of a report."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup

from agentgraph_lab.notebook.export.cell_outputs import (
    aside,
    error_of,
    is_axis_limits,
    output_html,
    picture_address,
)
from agentgraph_lab.notebook.export.failures import failure_of
from agentgraph_lab.notebook.export.markdown_cells import markdown_html
from agentgraph_lab.notebook.export.safe_html import safe_html
from agentgraph_lab.report.export.document import Failure, Passage, Report, Showing
from agentgraph_lab.report.export.row_level import without_rows
from agentgraph_lab.report.export.saved import METADATA_KEY, last_state
from agentgraph_lab.report.markup import code_block
from agentgraph_lab.report.snapshot import Snapshot
from agentgraph_lab.sources.database.address import without_passwords

Node = Mapping[str, Any]


def notebook_report(
    notebook: Node, name: str, folder: Path, *, code: bool = False, row_level: bool = True
) -> Report:
    """`folder` is the notebook's own, from which its store and its pictures are found."""
    reader = _CellReader(folder, code, row_level)
    parts: list[Passage | Showing] = []
    for number, cell in enumerate(notebook["cells"], start=1):
        for part in reader.parts(cell, number):
            # A run of cells that only leave notes needs the note once.
            if part != Passage("") and not (parts and part == parts[-1] and _is_note(part)):
                parts.append(part)
    heading = _take_heading(parts)
    runs = [run if row_level else without_rows(run) for run in reader.runs.values()]
    return Report(heading or name, parts, runs, name, row_level, reader.failures)


def _is_note(part: Passage | Showing) -> bool:
    return isinstance(part, Showing) or part.html.startswith('<p class="aside">')


def _take_heading(parts: list[Passage | Showing]) -> str | None:
    """The notebook's first heading becomes the report's title, if it is of the top level."""
    for position, part in enumerate(parts):
        if isinstance(part, Showing):
            break
        soup = BeautifulSoup(part.html, "html.parser")
        if heading := soup.find(["h1", "h2", "h3"]):
            if heading.name != "h1":
                break
            title = heading.extract().get_text().strip()
            parts[position] = Passage(str(soup))
            return title
    return None


@dataclass
class _CellReader:
    folder: Path
    code: bool
    row_level: bool
    # The newest state of each run, in the order of first showing.
    runs: dict[str, Snapshot] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)

    def parts(self, cell: Node, number: int) -> Iterator[Passage | Showing]:
        tags = {tag.replace("_", "-") for tag in cell["metadata"].get("tags", [])}
        # The analyst is warned also of a cell that the reader does not see.
        failure = failure_of(cell, number, self.row_level) if "outputs" in cell else None
        if "remove-cell" in tags:
            return
        if cell["cell_type"] == "markdown":
            yield Passage(self._markdown(cell))
        elif cell["cell_type"] == "code":
            if self.code and "remove-input" not in tags and cell["source"].strip():
                yield Passage(code_block(without_passwords(cell["source"])))
            if "remove-output" not in tags:
                yield from self._outputs(cell, failure)

    def _markdown(self, cell: Node) -> str:
        attachments = {
            name: picture_address(bundle) or ""
            for name, bundle in cell.get("attachments", {}).items()
        }
        return safe_html(markdown_html(cell["source"]), self.folder, attachments)

    def _outputs(self, cell: Node, failure: Failure | None) -> Iterator[Passage | Showing]:
        if failure:
            self.failures.append(failure)
        if failure and failure.question:
            cause = f" {failure.cause}" if any(map(error_of, cell["outputs"])) else ""
            yield Passage(aside(f"No result is saved for the question: {failure.question}{cause}"))
            return
        for output in cell["outputs"]:
            if METADATA_KEY in output.get("metadata", {}):
                yield self._showing(output["metadata"][METADATA_KEY])
            elif not is_axis_limits(output, cell["source"]):
                html = output_html(output, self.folder, code=self.code, row_level=self.row_level)
                yield Passage(html)

    def _showing(self, saved: Any) -> Showing:
        run = last_state(saved, self.folder)
        earlier = self.runs.get(run["id"])
        if earlier is None or run["revision"] > earlier["revision"]:
            self.runs[run["id"]] = run
        return Showing(run["id"])
