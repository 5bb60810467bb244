# Where the data is. Paths start from this folder, and ${VAR} comes from the environment or .env:
#
#   description: Orders of the web shop
#   sources:
#     orders: ../exports/orders.parquet
#     customers: ${EXPORTS}/customers.csv
version: 1
