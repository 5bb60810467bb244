"""How did an incident start, and what did it reach?"""

from agentgraph_lab.knowledge.questions.incident.cues import claim
from agentgraph_lab.knowledge.questions.incident.goal import read
from agentgraph_lab.knowledge.reading.asked import Reader

READERS = {"incident": Reader(claim, read)}
