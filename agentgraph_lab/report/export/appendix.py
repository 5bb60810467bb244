"""What an auditor asks of each run: its data, its software, and what people did to it."""

from html import escape

from agentgraph_lab.report.export.document import Report
from agentgraph_lab.report.export.evidence import anchor_of, evidence
from agentgraph_lab.report.markup import audit_time, code_block, table
from agentgraph_lab.report.snapshot import Snapshot


def appendix(report: Report, paged: bool) -> str:
    if not report.runs:
        return ""
    records, steps = "", ""
    for number, run in enumerate(report.runs, start=1):
        heading = f"<h3>{number}. {escape(run['question'])}</h3>" if report.notebook else ""
        records += f'<div class="record">{heading}{_facts(run)}{_trail(run)}</div>'
        if paged and run["steps"]:
            steps += heading
            steps += evidence(run, anchor_of(number), row_level=report.row_level, paged=True)
    sections = {"Appendix: sources and decisions": records, "Appendix: the steps": steps}
    return "".join(
        f'<section class="appendix"><h2>{title}</h2>{content}</section>'
        for title, content in sections.items()
        if content
    )


def run_facts(run: Snapshot) -> list[tuple[str, str]]:
    facts = [("Run", f"{run['id']}, started {audit_time(run['started'])} UTC")]
    for source in run["sources"]:
        rows = "rows not counted" if source["rows"] is None else f"{source['rows']:,} rows"
        where = f"{source['table']} ({source['origin']})"
        facts.append(("Source", f"{where}, {rows}, fingerprint {source['fingerprint']}"))
    repairs = [
        f"{step['id']}: " + "; ".join(f"{key}: {value}" for key, value in attempt.items())
        for step in run["steps"]
        for attempt in step["repair_log"]
    ]
    return [
        *facts,
        ("Model", run["model"] or "No language model was used."),
        *(("Repairs", repair) for repair in repairs or ["No query needed repair."]),
        ("Versions", ", ".join(map(" ".join, sorted(run["versions"].items())))),
    ]


def _facts(run: Snapshot) -> str:
    rows = [[f"<b>{name}</b>", escape(fact)] for name, fact in run_facts(run)]
    return table(["Item", "Record"], rows, "facts")


def _trail(run: Snapshot) -> str:
    """Queries stand under the table, where there is room to compare them."""
    rows, changes = [], ""
    for entry in run["audit"]:
        when = audit_time(entry["at"])
        facts = [when, entry["by"], entry["action"], entry["step"] or "", entry["detail"]]
        rows.append([escape(fact) for fact in facts])
        versions = "".join(
            f'<div><p class="agl-note">{name}</p>{code_block(query)}</div>'
            for name, query in (("Query before", entry["before"]), ("Query", entry["after"]))
            if query
        )
        if versions:
            what = escape(f"{entry['step'] or ''} {entry['action']}, {when}".strip())
            changes += f'<div class="change"><h4>{what}</h4><div>{versions}</div></div>'
    return table(["When (UTC)", "Who", "What", "Step", "Detail"], rows, "audit") + changes
