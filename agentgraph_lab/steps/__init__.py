"""The types of step, by the name that patterns and leads use."""

from agentgraph_lab.steps.base import Resources, StepType
from agentgraph_lab.steps.context import Context
from agentgraph_lab.steps.graph.algorithm import GraphAlgorithm
from agentgraph_lab.steps.graph.cypher_query import CypherQuery
from agentgraph_lab.steps.graph.pattern_match import PatternMatch
from agentgraph_lab.steps.metric_check import MetricCheck
from agentgraph_lab.steps.python_code import Python
from agentgraph_lab.steps.retrieval import Retrieval
from agentgraph_lab.steps.sql_query import SqlQuery
from agentgraph_lab.steps.statistic import Statistic
from agentgraph_lab.steps.tool import Tool

STEP_TYPES: dict[str, StepType] = {
    "SqlQuery": SqlQuery(),
    "CypherQuery": CypherQuery(),
    "Statistic": Statistic(),
    # A statistic whose job is to join parallel branches.
    "Aggregate": Statistic(),
    "PatternMatch": PatternMatch(),
    "GraphAlgorithm": GraphAlgorithm(),
    "MetricCheck": MetricCheck(),
    "Retrieval": Retrieval(),
    "Tool": Tool(),
    "Python": Python(),
}

__all__ = ["STEP_TYPES", "Context", "Resources", "StepType"]
