"""The queries, checks and ranking of `service-root-cause`."""

from agentgraph_lab.steps.services import checks, suspects

TEMPLATES = {"service_calls": checks.service_calls, "service_changes": checks.service_changes}
MATCHES = {"service_nodes": checks.service_nodes, "service_edges": checks.service_edges}
CHECKS = {"changes": checks.against_normal, "samples": checks.samples_on_grid}
STATISTICS = {"service_suspects": suspects.service_suspects}
