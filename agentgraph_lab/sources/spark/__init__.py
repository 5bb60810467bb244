"""Spark, by a session, its DataFrames or a Spark Connect URL."""
