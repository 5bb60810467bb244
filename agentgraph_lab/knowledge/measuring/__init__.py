"""Goals and metrics as the rows, groups and sums that queries are made of."""
