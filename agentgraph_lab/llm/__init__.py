"""Talking to a language model: the connection, the prompts, and what may be shared."""
