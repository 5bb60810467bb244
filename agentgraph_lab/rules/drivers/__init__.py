"""The rules of `drivers`."""

from agentgraph_lab.rules.drivers import ranking

RULES = {
    "drivers_sums": ranking.judge_sums,
    "drivers_ranking": ranking.judge,
    "drivers_pairs": ranking.judge_pairs,
    "drivers_held_fixed": ranking.judge_held_fixed,
}
