# All of the data is synthetic: simulation.py made it.
version: 1
tables:
  suppliers:
    description: One row for each supplier.
    synonyms: [供应商名录]
    key: [supplier]
    columns:
      supplier: &supplier
        role: dimension
        synonyms: [vendor, 供应商, 供货商]
        values: {Anvil: [铁砧], Borealis: [北辰], Cinnabar: [朱砂], Dynamo: [迪纳], Evergreen: [常青]}
      lead_time_days: {role: measure, synonyms: [agreed lead time, 交货周期, 提前期]}
  plants:
    description: One row for each plant.
    synonyms: [工厂名录]
    key: [plant]
    columns:
      plant: &plant
        role: dimension
        synonyms: [factory, site, 工厂, 厂区]
        values: {Suzhou: [苏州], Foshan: [佛山], Tianjin: [天津]}
      region:
        role: dimension
        synonyms: [区域, 地区]
        values: {East: [华东], South: [华南], North: [华北]}
  products:
    description: One row for each product.
    synonyms: [产品目录]
    key: [product]
    columns:
      product: &product
        role: dimension
        synonyms: [appliance, 产品, 成品]
        values:
          washer: [washing machine, 洗衣机]
          cooler: [冷柜]
          kettle: [电水壶, 水壶]
          oven: [烤箱]
          fan: [风扇]
          thermostat: [温控器]
      list_price: {role: measure, synonyms: [标价]}
  customers:
    description: One row for each customer.
    synonyms: [客户名录]
    key: [customer]
    columns:
      customer: &customer
        role: dimension
        synonyms: [client, buyer, 客户]
        values:
          Harbor Mart: [海港超市]
          Lotus Stores: [莲花商店]
          Nimbus Online: [云端在线]
          Orbit Shop: [星轨商城]
          Pioneer Trade: [先锋贸易]
          Summit Supply: [顶峰供应]
      channel:
        role: dimension
        synonyms: [渠道]
        values: {retail: [零售], online: [线上, 电商], wholesale: [批发]}
  purchase_orders:
    description: One row for each order of a material, dated by when it was due.
    synonyms: [purchases, 采购订单, 采购单]
    time: due_date
    columns:
      due_date: {synonyms: [应到日期]}
      supplier: *supplier
      material: &material
        role: dimension
        synonyms: [component, 物料, 原料, 原材料]
        values: {steel: [钢材], copper: [铜材], resin: [树脂], chips: [芯片]}
      plant: *plant
      quantity: {role: measure, synonyms: [units purchased, 采购量]}
      days_late: {role: measure, description: Days from due date to arrival., synonyms: [迟到天数]}
      rejected_units: {role: measure, synonyms: [拒收数量]}
      unit_price: {role: measure, synonyms: [采购单价]}
      standard_price: {role: measure, synonyms: [标准单价]}
  material_stock:
    description: Each material at each plant at the end of each day.
    synonyms: [原料库存, 物料库存]
    key: [stock_date, plant, material]
    columns:
      stock_date: &stock_date {synonyms: [库存日期]}
      plant: *plant
      material: *material
      units_on_hand: &on_hand {role: measure, synonyms: [在库数量, 库存量]}
      units_needed: &needed {role: measure, synonyms: [需求数量]}
      units_short: &short {role: measure, synonyms: [短缺数量]}
  production_runs:
    description: What each line built of each product on each day.
    synonyms: [生产记录, 生产批次]
    key: [run_date, plant, product]
    columns:
      run_date: {synonyms: [生产日期]}
      plant: *plant
      line:
        role: dimension
        synonyms: [production line, 产线, 生产线]
        values:
          Suzhou-1: [苏州一线]
          Suzhou-2: [苏州二线]
          Foshan-1: [佛山一线]
          Foshan-2: [佛山二线]
          Tianjin-1: [天津一线]
          Tianjin-2: [天津二线]
      product: *product
      material: *material
      planned_units: {role: measure, synonyms: [计划产量]}
      made_units: {role: measure, synonyms: [output, 产量]}
      defective_units: {role: measure, synonyms: [不良品数量]}
      hours_down: {role: measure, description: Of the line's 16 hours that day., synonyms: [停机小时]}
  product_stock:
    description: Each product at each plant at the end of each day.
    synonyms: [finished goods, 成品库存]
    key: [stock_date, plant, product]
    columns:
      stock_date: *stock_date
      plant: *plant
      product: *product
      units_on_hand: *on_hand
      units_needed: *needed
      units_short: *short
  sales_orders:
    description: One row for each order from a customer.
    synonyms: [销售订单]
    columns:
      order_date: {synonyms: [下单日期]}
      customer: *customer
      plant: *plant
      product: *product
      material: *material
      units: {role: measure, synonyms: [件数]}
      transferred_units:
        role: measure
        description: Units bought in from outside, not taken from the plant's stock.
        synonyms: [外调数量]
      list_value: {role: measure, synonyms: [标价金额]}
      target_value: {role: measure, description: The order's part of the day's sales target., synonyms: [销售目标]}
      net_value: {role: measure, synonyms: [净额]}
      goods_cost: {role: measure, synonyms: [cost of goods, 销货成本]}
      standard_cost: {role: measure, synonyms: [标准成本]}
  deliveries:
    description: One row for each sales order's delivery, dated by when it was promised.
    synonyms: [shipments, 发货单, 交付记录]
    columns:
      promised_date: {synonyms: [承诺日期]}
      customer: *customer
      carrier:
        role: dimension
        synonyms: [haulier, 承运商, 物流商]
        values: {Swiftway: [迅达], Redline: [红线], Bluefreight: [蓝运]}
      plant: *plant
      product: *product
      days_in_transit: {role: measure, synonyms: [在途天数]}
      is_late: {synonyms: [是否延误]}
      has_complaint: {synonyms: [是否投诉]}

joins:
  - {table: purchase_orders, columns: [supplier], to: suppliers, to_columns: [supplier]}
  - {table: purchase_orders, columns: [plant], to: plants, to_columns: [plant]}
  - {table: material_stock, columns: [plant], to: plants, to_columns: [plant]}
  - {table: production_runs, columns: [plant], to: plants, to_columns: [plant]}
  - {table: product_stock, columns: [plant], to: plants, to_columns: [plant]}
  - {table: sales_orders, columns: [plant], to: plants, to_columns: [plant]}
  - {table: sales_orders, columns: [product], to: products, to_columns: [product]}
  - {table: sales_orders, columns: [customer], to: customers, to_columns: [customer]}
  - {table: deliveries, columns: [plant], to: plants, to_columns: [plant]}
  - {table: deliveries, columns: [customer], to: customers, to_columns: [customer]}

metrics:
  supplier_delay_days:
    table: purchase_orders
    sql: AVG(days_late)
    description: Days by which a purchase order arrives after it was due.
    synonyms: [supplier delay, supplier lateness, purchase delay, 供应商延迟, 供应商交期延误, 到货延迟]
    high: 2
  incoming_reject_rate:
    table: purchase_orders
    sql: SUM(rejected_units) / SUM(quantity)
    description: The share of delivered parts that fail inspection.
    synonyms: [reject rate, rejection rate, 来料不良率, 来料拒收率]
    high: 0.05
  purchase_price_index:
    table: purchase_orders
    sql: SUM(unit_price * quantity) / SUM(standard_price * quantity)
    description: Prices paid over standard prices; 1 is on standard.
    synonyms: [purchase prices, material prices, 采购价格指数, 采购价格]
  material_shortage_rate:
    table: material_stock
    sql: SUM(units_short) / SUM(units_needed)
    description: The share of the material that production needed and did not have.
    synonyms: [material shortage, 缺料率, 原料短缺率, 物料短缺]
  production_attainment_rate:
    table: production_runs
    sql: SUM(made_units - defective_units) / SUM(planned_units)
    description: Good units over planned units.
    synonyms: [production attainment, plan attainment, schedule attainment, 生产达成率, 计划完成率]
    low: 0.9
  downtime_hours:
    table: production_runs
    sql: AVG(hours_down)
    description: Hours a day for which a line stands still.
    synonyms: [downtime, line downtime, 停机时间, 停机时长]
  defect_rate:
    table: production_runs
    sql: SUM(defective_units) / SUM(made_units)
    description: The share of units built that are scrapped.
    synonyms: [scrap rate, 不良率, 次品率, 缺陷率]
    high: 0.04
  inventory_shortage_rate:
    table: product_stock
    sql: SUM(units_short) / SUM(units_needed)
    description: The share of ordered units that finished stock could not cover.
    synonyms: [inventory shortage, stockout rate, stockouts, 库存短缺率, 库存短缺, 缺货率]
  units_ordered:
    table: sales_orders
    sql: SUM(units)
    description: Units that customers ordered.
    synonyms: [demand, order volume, 订货量, 需求量, 销量]
  revenue:
    table: sales_orders
    sql: SUM(net_value)
    description: Sales net of discounts.
    synonyms: [net sales, 销售额, 营收, 收入]
  discount_rate:
    table: sales_orders
    sql: 1 - SUM(net_value) / SUM(list_value)
    description: The share of list value given away.
    synonyms: [discounts, 折扣率]
  sales_achievement:
    table: sales_orders
    sql: SUM(net_value) / SUM(target_value)
    description: Revenue over the sales target; 1 is on target.
    synonyms: [sales attainment, target achievement, 销售达成率, 销售完成率]
  external_transfer_share:
    table: sales_orders
    sql: SUM(transferred_units) / SUM(units)
    description: The share of ordered units that were bought in from outside.
    synonyms: [share of external transfers, external transfers, external transfer rate, external transfer ratio, 外调品比例, 外调比例, 外调品占比, 外调率]
    high: 0.08
  transit_days:
    table: deliveries
    sql: AVG(days_in_transit)
    description: Days with the carrier.
    synonyms: [transit time, shipping time, 运输时间, 运输时长]
  late_delivery_rate:
    table: deliveries
    sql: AVG(is_late)
    description: The share of deliveries that came after the promised date.
    synonyms: [share of late deliveries, late deliveries, delivery delays, 交付延误率, 交付延迟率, 延迟交货率]
    high: 0.1
  complaint_rate:
    table: deliveries
    sql: AVG(has_complaint)
    description: The share of deliveries that drew a complaint.
    synonyms: [complaints, customer complaints, 投诉率, 客诉率]
  cost_overrun_rate:
    table: sales_orders
    sql: SUM(goods_cost) / SUM(standard_cost) - 1
    description: The cost of goods sold above their standard cost, as a share of it.
    synonyms: [cost overrun, cost variance, 成本超支率, 成本超支]

terms:
  large order: {table: sales_orders, where: units >= 20, synonyms: [大单, 大额订单]}
  overdue purchase: {table: purchase_orders, where: days_late > 2, synonyms: [逾期采购单]}
