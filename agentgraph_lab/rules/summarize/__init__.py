"""The rules of `summarize`."""

from agentgraph_lab.rules.summarize import columns, figures, listing

RULES = {
    "summary_figures": figures.judge,
    "summary_rows": listing.judge,
    "summary_columns": columns.judge,
}
