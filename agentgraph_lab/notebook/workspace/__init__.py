"""A workspace in a notebook: its knowledge graph, and the forms that review it."""
