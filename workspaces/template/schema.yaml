# What the data means. Edit freely: set-up keeps your changes, deletions and comments.
# SQL is in DuckDB's dialect, whatever the source. For example:
#
#   tables:
#     orders:
#       description: One row for each order
#       time: ordered_at
#       columns:
#         amount: {description: Net of tax, synonyms: [order value]}
#   joins:
#     - {table: orders, columns: [customer_id], to: customers, to_columns: [id]}
#   metrics:
#     revenue: {table: orders, sql: sum(amount), synonyms: [sales]}
#     order_count: {table: orders, sql: count(*)}
#     basket: {formula: revenue / order_count}
#   terms:
#     large order: {table: orders, where: amount >= 500}
#   rules:
#     - {text: Test orders never count, table: orders, where: NOT is_test}
version: 1
