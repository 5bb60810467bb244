"""The statistics of a series over time: its course, its seasons and its odd points."""
