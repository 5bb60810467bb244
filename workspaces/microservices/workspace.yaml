version: 1
description: Synthetic data. Sixteen hours of a simulated web shop's services, with planted faults.
sources:
  metrics: data/metrics.parquet
  calls: data/calls.parquet
  deploys: data/deploys.parquet
