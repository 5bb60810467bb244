"""A saved notebook as a report."""
