"""Set-up: five stages that take data to a workspace."""

from agentgraph_lab.knowledge.setup.proposer import Proposer
from agentgraph_lab.knowledge.setup.running import STAGES, setup

__all__ = ["STAGES", "Proposer", "setup"]
