"""A snapshot as the Markdown answer and as the public dict."""

from typing import Any

from agentgraph_lab.chain import say
from agentgraph_lab.report.numbers import readable_time
from agentgraph_lab.report.prose import escape_markdown, markdown, plain
from agentgraph_lab.report.snapshot import (
    Narrowing,
    Preview,
    Snapshot,
    answering_rows,
    captioned_tables,
)
from agentgraph_lab.report.voice import as_worded


def answer_markdown(snapshot: Snapshot) -> str:
    with as_worded(snapshot.get("language")):
        return _markdown(snapshot)


def _markdown(snapshot: Snapshot) -> str:
    blocks = []
    if snapshot["reading"]:
        blocks.append(f"*{escape_markdown(snapshot['reading'])}*")
    if snapshot["answer"]:
        blocks.append(markdown(snapshot["answer"]))
    if rows := answering_rows(snapshot):
        blocks.append(_table(rows))
    for caption, rows in captioned_tables(snapshot):
        blocks += [f"**{escape_markdown(caption)}**", _table(rows)]
    if pending := snapshot["pending"]:
        blocks.append(escape_markdown(pending["text"]))
        blocks.append(_bullets([escape_markdown(choice) for choice in pending["choices"]]))
    blocks.append(_bullets([markdown(caveat) for caveat in snapshot["caveats"]]))
    if snapshot["differences"]:
        blocks.append(plain(say("run.replay.heading")))
        blocks.append(_bullets([escape_markdown(line) for line in snapshot["differences"]]))
    if snapshot["model"]:
        blocks.append(f"*{escape_markdown(snapshot['model'])}*")
    return "\n\n".join(block for block in blocks if block)


def narrowing_words(edit: Narrowing) -> str:
    return plain(say(f"run.narrowed.{edit['reach']}", step=edit["step"], filter=edit["filter"]))


def public_dict(snapshot: Snapshot) -> dict[str, Any]:
    members = ("id", "name", "type", "title", "status", "after", "query", "params", "decision")
    steps = [
        {
            **{key: value for key, value in step.items() if key in members},
            "seconds": step["seconds"],
            "repair_log": step["repair_log"],
            "assessment": step["assessment"],
            "verdict": "".join(span["text"] for span in step["verdict"]),
            "rows": step["preview"]["total"] if step["preview"] else None,
        }
        for step in snapshot["steps"]
    ]
    return {
        "version": snapshot["version"],
        "id": snapshot["id"],
        "question": snapshot["question"],
        "status": snapshot["status"],
        "outcome": snapshot["outcome"],
        "goal": snapshot["goal"],
        "pending": snapshot["pending"],
        "answer": answer_markdown(snapshot),
        "findings": snapshot["findings"],
        "steps": steps,
        "evidence": snapshot.get("evidence"),
        "started": snapshot["started"],
        "sources": snapshot["sources"],
        "audit": snapshot["audit"],
        "versions": snapshot["versions"],
        "model": snapshot["model"],
    }


def _table(preview: Preview) -> str:
    def line(cells: list[Any]) -> str:
        texts = (
            f"{cell:.6g}" if isinstance(cell, float) and abs(cell) < 1e6 else cell for cell in cells
        )
        shown = ("" if text is None else readable_time(str(text)) for text in texts)
        return f"| {' | '.join(map(escape_markdown, shown))} |"

    lines = [line(preview["columns"]), "|" + "---|" * len(preview["columns"])]
    lines += map(line, preview["rows"])
    if len(preview["rows"]) < preview["total"]:
        lines += [
            "",
            plain(say("run.first_rows", shown=len(preview["rows"]), rows=preview["total"])),
        ]
    return "\n".join(lines)


def _bullets(lines: list[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)
