"""How did an incident start, and what did it reach?"""

from agentgraph_lab.knowledge.questions.incident.goal import claim, read
from agentgraph_lab.knowledge.reading.asked import Reader

READERS = {"incident": Reader(claim, read)}
