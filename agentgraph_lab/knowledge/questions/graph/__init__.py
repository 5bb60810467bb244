"""Which nodes are central, what groups do they form, and how does one reach another?"""

from agentgraph_lab.knowledge.questions.graph.claiming import claim
from agentgraph_lab.knowledge.questions.graph.goal import read
from agentgraph_lab.knowledge.reading.asked import Reader

READERS = {"graph": Reader(claim, read)}
