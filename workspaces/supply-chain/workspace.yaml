version: 1
description: Synthetic data. A simulated maker of home appliances, 2024 to 2025; no real company or person is in it.
sources:
  suppliers: data/suppliers.parquet
  plants: data/plants.parquet
  products: data/products.parquet
  customers: data/customers.parquet
  purchase_orders: data/purchase_orders.parquet
  material_stock: data/material_stock.parquet
  production_runs: data/production_runs.parquet
  product_stock: data/product_stock.parquet
  sales_orders: data/sales_orders.parquet
  deliveries: data/deliveries.parquet
