"""Plain typed data that flows between the agents."""

from agentgraph_lab.chain.assessment import (
    Assessment,
    Chart,
    Decision,
    Finding,
    Outcome,
    ResultRows,
    caveat,
)
from agentgraph_lab.chain.evidence import Entity, Event, EvidenceGraph, Link
from agentgraph_lab.chain.goal import Goal, Question
from agentgraph_lab.chain.sentence import Cell, Figure, Sentence, Style, say
from agentgraph_lab.chain.step import Chain, Lead, Step, StepStatus

__all__ = [
    "Assessment",
    "Cell",
    "Chain",
    "Chart",
    "Decision",
    "Entity",
    "Event",
    "EvidenceGraph",
    "Figure",
    "Finding",
    "Goal",
    "Lead",
    "Link",
    "Outcome",
    "Question",
    "ResultRows",
    "Sentence",
    "Step",
    "StepStatus",
    "Style",
    "caveat",
    "say",
]
