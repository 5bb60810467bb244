"""The rules of `what-if`."""

from agentgraph_lab.rules.what_if import effects, formulas

RULES = {
    "what_if_sample": formulas.judge_sample,
    "what_if_identities": formulas.judge_identities,
    "what_if_scenario": effects.judge,
}
STEP_NAMES = frozenset({"identities", "scenario"})
