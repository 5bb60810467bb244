"""Groups' values, gaps and associations, with their uncertainty."""
