"""Many-to-one joins: finding them, checking them on the data, and querying through them."""

from agentgraph_lab.knowledge.joins.checks import match_of
from agentgraph_lab.knowledge.joins.finding import find_joins, find_keys

__all__ = ["find_joins", "find_keys", "match_of"]
