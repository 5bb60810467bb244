"""The rules of `compare`."""

from agentgraph_lab.rules.compare import difference, mix

RULES = {
    "compare_sums": difference.judge_sums,
    "compare_bounds": difference.judge_bounds,
    "compare_difference": difference.judge,
    "compare_mix": mix.judge_sums,
    "compare_like_for_like": mix.judge,
}
