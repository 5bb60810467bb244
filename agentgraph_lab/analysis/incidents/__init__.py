"""Following an incident through a log of Windows processes, and judging what was found."""
