"""Prometheus, and any server that speaks its HTTP API."""
