"""Where and when a metric left its usual range, for a trace along causes."""
