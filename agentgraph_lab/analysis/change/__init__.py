"""The statistics of explain-change: faults, segments, mix and timing."""
