"""The queries and statistics of `summarize`."""

from agentgraph_lab.steps.summarize import plain, search

TEMPLATES = {
    "summary_figures": plain.figures,
    "summary_rows": plain.rows,
    "summary_columns": plain.columns,
    "summary_texts": search.texts,
    "summary_concentrations": search.concentrations,
    "summary_inside": search.inside,
}
STATISTICS = {"summary_standouts": search.standouts}
