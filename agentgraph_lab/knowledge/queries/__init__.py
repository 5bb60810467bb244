"""Checking and amending queries that a person or a model wrote."""
