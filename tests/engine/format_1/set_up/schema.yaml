version: 1
tables:
  orders:
    description: One row for each order.
    columns:
      region:
        description: The region of the order, to group or filter by.
      amount:
        description: The amount of the order, as a number.
metrics:
  total_amount:
    table: orders
    sql: SUM(amount)
    description: The sum of amount.
