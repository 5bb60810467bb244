version: 1
tables:
  orders:
    description: One row for each order
    key: [order_id]
    time: ordered_at
    columns:
      amount:
        role: measure
        synonyms: [order value, 金额]
  customers:
    columns:
      country:
        private: false
        values:
          NO: [Norway]
joins:
  - table: orders
    columns: [customer_id]
    to: customers
    to_columns: [customer_id]

# Agreed with finance.
metrics:
  revenue:
    table: orders
    sql: sum(amount)
    low: 0.5
  spend:
    table: orders
    sql: sum(cost)
  profit:
    formula: revenue - spend
terms:
  large order:
    table: orders
    where: amount >= 200
rules:
  - text: Test orders never count
    table: orders
    where: status <> 'test'
