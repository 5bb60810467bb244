"""One reader for each kind of question. Each turns words into a `Goal`, with no language model."""

from agentgraph_lab.knowledge.reading.asked import Reader
from agentgraph_lab.registry import gathered

READERS: dict[str, Reader] = gathered(__name__, "READERS")
