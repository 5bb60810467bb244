"""Finding out what a source's tables and columns hold."""
