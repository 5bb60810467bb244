"""Where did an account's money go or come from, and which accounts move money in telling shapes?"""

from agentgraph_lab.knowledge.questions.funds.claiming import claim
from agentgraph_lab.knowledge.questions.funds.draft import read
from agentgraph_lab.knowledge.reading.asked import Reader

READERS = {"funds": Reader(claim, read)}
