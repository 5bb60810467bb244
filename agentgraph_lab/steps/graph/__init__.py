"""Steps on a graph, whether tables or Neo4j keep it."""

from agentgraph_lab.steps.graph import general, matches

MATCHES = matches.MATCHES
ALGORITHMS = general.ALGORITHMS
