"""Which service is behind an alert?"""

from agentgraph_lab.knowledge.questions.services.claiming import claim
from agentgraph_lab.knowledge.questions.services.goal import read
from agentgraph_lab.knowledge.reading.asked import Reader

READERS = {"services": Reader(claim, read)}
