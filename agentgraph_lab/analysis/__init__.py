"""Pure functions on frames. They run no query and know no table."""
