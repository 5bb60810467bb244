version: 1
description: Synthetic data. Half a year of transfers in a simulated bank; no real person or company is in it.
sources:
  transfers: data/transfers.parquet
  accounts: data/accounts.parquet
