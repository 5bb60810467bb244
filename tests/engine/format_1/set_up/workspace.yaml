version: 1
sources:
  orders: orders.csv
