"""Runs on disk: a journal of events, the results of steps, and the last state."""
