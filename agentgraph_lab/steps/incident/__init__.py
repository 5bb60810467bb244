"""The queries and tables of `incident-trace`."""

from agentgraph_lab.steps.incident import queries, tables

MATCHES = {
    "incident_processes": queries.processes,
    "incident_contacts": queries.contacts,
    "incident_round": queries.pivot_round,
    "incident_prevalence": queries.prevalence,
}
ALGORITHMS = {"incident_suspects": queries.screen}
STATISTICS = {
    "incident_chain": tables.chain,
    "incident_timeline": tables.timeline,
    "incident_indicators": tables.indicators,
}

__all__ = ["ALGORITHMS", "MATCHES", "STATISTICS"]
