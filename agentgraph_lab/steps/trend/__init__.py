"""The queries and statistics of `trend`."""

from agentgraph_lab.steps.trend import queries, statistics

TEMPLATES = {
    "trend_series": queries.series,
    "trend_groups": queries.groups,
    "trend_coverage": queries.coverage,
}
STATISTICS = {
    "trend_points": statistics.points,
    "trend_seasons": statistics.seasons,
    "trend_course": statistics.course,
}
