"""A step as a snapshot holds it."""

from dataclasses import asdict

from agentgraph_lab.agents.run import Run
from agentgraph_lab.chain import Chart, Step
from agentgraph_lab.investigation.json_values import json_value
from agentgraph_lab.report.prose import finite, localised, paragraph, plain
from agentgraph_lab.report.snapshot import (
    ChartData,
    Preview,
    StepData,
)
from agentgraph_lab.report.voice import voice
from agentgraph_lab.steps.python_code import PICTURE

PREVIEW_ROWS = 12
CAPTIONED_ROWS = 25
PREVIEW_COLUMNS = 30
PREVIEW_TEXT = 120


def step_data(run: Run, step: Step) -> StepData:
    judged = step.assessment
    verdict = step.problem or (judged.reason if judged else None)
    return {
        "id": step.id,
        "name": step.name,
        "type": step.lead.type,
        "title": plain(step.lead.title),
        "why": plain(step.lead.why),
        "status": step.status,
        "after": list(step.after),
        "query": step.query,
        "proposed_query": step.proposed_query if step.edited else None,
        "params": json_value(step.params),
        "edited": step.edited,
        "seconds": step.seconds,
        "decision": step.decision,
        "verdict": paragraph([verdict], run.steps) if verdict else [],
        "assessment": None
        if judged is None
        else {
            "non_empty": bool(judged.non_empty),
            "proximity": float(judged.proximity),
            "sufficient": bool(judged.sufficient),
            "plausible": bool(judged.plausible),
        },
        "repair_log": [asdict(attempt) for attempt in step.repair_log],
        "picture": None if step.frame is None else step.frame.attrs.get(PICTURE),
        "shown": bool(judged and judged.shown),
        "caption": plain(judged.caption) if judged and judged.caption else None,
        "preview": _preview(run, step),
        "chart": chart_data(judged.chart) if judged and judged.chart else None,
    }


def chart_data(chart: Chart) -> ChartData:
    return {
        "kind": chart.kind,
        "title": plain(chart.title),
        "labels": [plain(label) for label in chart.labels],
        "values": [finite(value) for value in chart.values],
        "style": chart.style,
        "groups": list(chart.groups),
        "marked": [int(point) for point in chart.marked],
        "legend": {key: plain(name) for key, name in chart.legend.items()},
        "prominence": chart.prominence,
        "language": voice().language,
        "ranges": [[finite(end) for end in ends] for ends in chart.ranges],
        "fitted": [[finite(value) for value in stretch] for stretch in chart.fitted],
        "left_out": [int(point) for point in chart.left_out],
        "lines": {
            localised(name): [finite(v) for v in values] for name, values in chart.lines.items()
        },
    }


def _preview(run: Run, step: Step) -> Preview | None:
    if step.frame is None:
        return None

    def shown(value: object) -> object:
        cell = json_value(value)
        text = str(cell)
        return f"{text[:PREVIEW_TEXT]}…" if len(text) > PREVIEW_TEXT else cell

    rows = CAPTIONED_ROWS if step.assessment and step.assessment.caption else PREVIEW_ROWS
    # A live view takes a snapshot whenever a step starts or ends.
    key, memo = ("preview", step.id, step.result_key, rows), run.now.memo
    if key not in memo:
        head = step.frame.iloc[:rows, :PREVIEW_COLUMNS]
        memo[key] = [[shown(value) for value in row] for row in head.itertuples(index=False)]
    return {
        "columns": [str(column) for column in step.frame.columns[:PREVIEW_COLUMNS]],
        "rows": [list(row) for row in memo[key]],
        "total": len(step.frame),
        "width": step.frame.shape[1],
        "cut": step.cut,
        # What a person wrote may return anything.
        "row_level": step.lead.row_level or step.lead.uses is None or step.edited,
    }
