"""What is known about the data, and how questions and queries are grounded in it."""
