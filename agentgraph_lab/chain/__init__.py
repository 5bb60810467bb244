"""Plain typed data that flows between the agents."""

from agentgraph_lab.chain.assessment import Assessment, Chart, Decision, Finding, Outcome, caveat
from agentgraph_lab.chain.goal import Goal, Question
from agentgraph_lab.chain.sentence import Cell, Figure, Sentence, Style, say
from agentgraph_lab.chain.step import Chain, Lead, Step, StepStatus

__all__ = [
    "Assessment",
    "Cell",
    "Chain",
    "Chart",
    "Decision",
    "Figure",
    "Finding",
    "Goal",
    "Lead",
    "Outcome",
    "Question",
    "Sentence",
    "Step",
    "StepStatus",
    "Style",
    "caveat",
    "say",
]
