"""The queries and statistics of `summarize`."""

from agentgraph_lab.steps.summarize import plain

TEMPLATES = {
    "summary_figures": plain.figures,
    "summary_rows": plain.rows,
    "summary_columns": plain.columns,
}
