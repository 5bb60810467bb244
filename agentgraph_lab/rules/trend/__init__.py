"""The rules of `trend`."""

from agentgraph_lab.rules.trend import course, measured, seasons

RULES = {
    "trend_series": measured.judge_series,
    "trend_support": measured.judge_support,
    "trend_points": measured.judge_points,
    "trend_seasons": seasons.judge,
    "trend_course": course.judge,
}
STEP_NAMES = frozenset(
    {"coverage", "by_group", "by_month", "by_day", "by_hour", "points", "seasons", "course"}
)
