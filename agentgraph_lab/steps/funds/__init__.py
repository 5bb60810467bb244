"""The queries and statistics of `fund-flow`."""

from agentgraph_lab.steps.funds import shapes, trail
from agentgraph_lab.steps.funds.rounds import round_query

MATCHES = {"fund_round": round_query}
ALGORITHMS = {"fund_normal": shapes.normal_of_all, "fund_shapes": shapes.shapes_of_all}
STATISTICS = {
    "fund_trail": trail.trail,
    "fund_totals": trail.totals,
    "fund_normal_nearby": shapes.normal_nearby,
    "fund_shapes_nearby": shapes.shapes_nearby,
    "fund_leads": shapes.leads,
    "fund_ranking": shapes.ranking,
}

__all__ = ["ALGORITHMS", "MATCHES", "STATISTICS"]
