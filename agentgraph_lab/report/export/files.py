"""Writing a report in the format that a file's name asks for.

Each format's library loads only when it is asked for.
"""

import json
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from agentgraph_lab.errors import InputError
from agentgraph_lab.report.answer import public_dict
from agentgraph_lab.report.export.document import Report, Showing
from agentgraph_lab.report.export.page import report_page
from agentgraph_lab.report.export.row_level import without_rows
from agentgraph_lab.report.snapshot import Snapshot
from agentgraph_lab.store.journal import write_atomically

REPORT_FORMATS = (".html", ".pdf", ".md")
INVESTIGATION_FORMATS = (*REPORT_FORMATS, ".json", ".xlsx")


def destination(path: str | PathLike[str], formats: Sequence[str] = REPORT_FORMATS) -> Path:
    """Refuse what cannot work before any time is spent on it."""
    target = Path(path).expanduser()
    if target.suffix.lower() not in formats:
        endings = f"{', '.join(formats[:-1])} or {formats[-1]}"
        raise InputError(f"Cannot tell the format of {target.name!r}. End its name in {endings}.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {target.name}: there is no folder {target.parent}.")
    if target.suffix.lower() == ".pdf":
        from agentgraph_lab.report.export.pdf import find_browser

        find_browser()
    return target


def export_investigation(
    run: Snapshot, results: Mapping[str, pd.DataFrame], path: str | PathLike[str], row_level: bool
) -> Path:
    target = destination(path, INVESTIGATION_FORMATS)
    run = run if row_level else without_rows(run)
    match target.suffix.lower():
        case ".json":
            text = json.dumps(public_dict(run), indent=2, ensure_ascii=False, allow_nan=False)
            _write(target, f"{text}\n")
        case ".xlsx":
            from agentgraph_lab.report.export.workbook import workbook

            _write(target, workbook(run, results, row_level))
        case _:
            report = Report(run["question"], [Showing(run["id"])], [run], row_level=row_level)
            write_report(report, target)
    return target


def write_report(report: Report, target: Path) -> None:
    match target.suffix.lower():
        case ".pdf":
            from agentgraph_lab.report.export.pdf import printed

            _write(target, printed(report_page(report, paged=True)))
        case ".md":
            _write_markdown(report, target)
        case _:
            _write(target, report_page(report))


def _write_markdown(report: Report, target: Path) -> None:
    """Pictures are named by their content, so the old text keeps its own until it is replaced."""
    from agentgraph_lab.report.export.markdown import PICTURE_NAME, report_markdown

    folder = target.with_name(f"{target.stem}_files")
    text, pictures = report_markdown(report, folder.name)
    for name, content in pictures.items():
        _write(folder / name, content)
    _write(target, text)
    for file in folder.glob("*"):
        if PICTURE_NAME.fullmatch(file.name) and file.name not in pictures:
            file.unlink()


def _write(target: Path, content: str | bytes) -> None:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    try:
        target.parent.mkdir(exist_ok=True)
        write_atomically(target, lambda draft: draft.write_bytes(data))
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from None
