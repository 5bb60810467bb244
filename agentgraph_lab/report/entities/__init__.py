"""The evidence graph and its timeline: what is kept of them, where it goes, and how it looks."""
