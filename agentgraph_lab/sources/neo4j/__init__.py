"""Neo4j as a source. The driver is imported only when a server is opened."""
