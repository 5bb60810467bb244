"""What an auditor asks of each run: its data, its software, and what people did to it."""

from html import escape

from agentgraph_lab.report.export.document import Report
from agentgraph_lab.report.export.evidence import anchor_of, evidence
from agentgraph_lab.report.markup import audit_time, code_block, table
from agentgraph_lab.report.query_changes import query_changes
from agentgraph_lab.report.snapshot import AuditEntry, Snapshot

PRINTED_STEPS = (
    "Queries and first rows are printed for the steps that an answer cites, and for those that a "
    "person wrote or changed. The HTML report has them for every step."
)


def appendix(report: Report, paged: bool) -> str:
    if not report.runs:
        return ""
    records, steps = "", ""
    for number, run in enumerate(report.runs, start=1):
        heading = f"<h3>{number}. {escape(run['question'])}</h3>" if report.notebook else ""
        records += f'<div class="record">{heading}{_facts(run)}{_trail(run, paged)}</div>'
        if paged and any(step["preview"] or step["verdict"] for step in run["steps"]):
            steps += heading
            steps += evidence(run, anchor_of(number), row_level=report.row_level, paged=True)
    if steps and report.row_level:
        steps = f'<p class="aside">{PRINTED_STEPS}</p>{steps}'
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
    if run.get("abridged"):
        facts.append(("Note", "Its store was not found, and the notebook’s copy is abridged."))
    return [
        *facts,
        ("Model", run["model"] or "No language model was used."),
        *(("Repairs", repair) for repair in repairs or ["No query needed repair."]),
        ("Versions", ", ".join(map(" ".join, sorted(run["versions"].items())))),
    ]


def _facts(run: Snapshot) -> str:
    rows = [[f"<b>{name}</b>", escape(fact)] for name, fact in run_facts(run)]
    return table(["Item", "Record"], rows, "facts")


def _trail(run: Snapshot, paged: bool) -> str:
    """Queries stand under the table, where there is room to compare them."""
    rows, changes = [], ""
    for entry in run["audit"]:
        when = audit_time(entry["at"])
        facts = [when, entry["by"], entry["action"], entry["step"] or "", entry["detail"]]
        rows.append([escape(fact) for fact in facts])
        if queries := _queries(entry, paged):
            what = escape(f"{entry['step'] or ''} {entry['action']}, {when}".strip())
            changes += f'<div class="change"><h4>{what}</h4>{queries}</div>'
    return table(["When (UTC)", "Who", "What", "Step", "Detail"], rows, "audit") + changes


def _queries(entry: AuditEntry, paged: bool) -> str:
    before, after = entry["before"], entry["after"]
    if not (before and after):
        return code_block(after) if after else ""
    whole = "".join(
        f"<details><summary>{name}</summary>{code_block(query)}</details>"
        for name, query in (("The whole query before", before), ("The whole query after", after))
    )
    return query_changes(before, after) + ("" if paged else whole)
