"""Shapes in money transfers, weighed against what is normal in the same data."""
