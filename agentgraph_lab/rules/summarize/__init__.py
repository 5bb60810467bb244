"""The rules of `summarize`."""

from agentgraph_lab.rules.summarize import columns, figures, listing, quality, search, standouts

RULES = {
    "summary_figures": figures.judge,
    "summary_rows": listing.judge,
    "summary_columns": columns.judge,
    "summary_quality": quality.judge,
    "summary_texts": search.judge_texts,
    "summary_search": search.judge,
    "summary_standouts": standouts.judge,
}
STEP_NAMES = frozenset({"texts", *search.LEVELS, "standouts"})
