"""Back ends, the read-only guard, and file reading."""
