"""A what-if question as changes to columns and metrics, and the formulas that carry them."""
