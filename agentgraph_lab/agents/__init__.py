"""The agents and the graph that joins them. They name no pattern, rule or domain."""
