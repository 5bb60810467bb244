# Format 1, which every later version must open. The data is synthetic.
version: 1
description: A tiny shop
sources:
  orders: orders.csv
  customers: customers.csv
