"""Investigations of tables, in a notebook."""
