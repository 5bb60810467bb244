# Everyday words of business, for data that does not use the question's own word: tag, then
# English, then Chinese. They also tell what a column with a Chinese name holds. An underscore keeps
# a reader from taking the parts for two columns.
MEASURE:
  revenue: 销售额 营收 收入 营业额 营业收入 销售收入 销售金额 成交额 交易额 销售 业绩 卖了多少钱
  amount: 金额
  profit: 利润 盈利
  net_profit: 净利润 净利
  gross_profit: 毛利 毛利润
  profit margin: 利润率
  gross margin: 毛利率
  cost: 成本
  unit_cost: 单位成本
  spend: 支出 花费 开支
  fee: 费用
  shipping_cost: 运费
  tax: 税额 税费
  price: 单价 价格 售价 定价
  average price: 均价
  average order value: 客单价
  quantity: 销量 销售量 销售数量 件数
  discount: 折扣
  stock: 库存 库存量
  balance: 余额
  salary: 工资 薪资 薪水 月薪
  tip: 小费
  rating: 评分
  score: 得分 分数 成绩
  satisfaction: 满意度
  age: 年龄
  tenure: 工龄 司龄
  duration: 时长 耗时 用时
  delivery_days: 配送天数 送货天数
  wait time: 等待时间
  response time: 响应时间
  latency: 时延
  delay: 延误时间 延迟时间 延迟
  departure delay: 起飞延误 出发延误
  arrival delay: 到达延误
  distance: 距离 里程
  weight: 重量
  temperature: 温度 气温
  humidity: 湿度
  speed: 速度
  index: 指数
  clicks: 点击量 点击数 点击次数
  impressions: 曝光量 展示量
  visits: 访问量 流量
  click through rate: 点击率
  conversion rate: 转化率
COLUMN:
  region: 地区 区域 大区
  country: 国家
  province: 省份
  city: 城市
  channel: 渠道
  store: 门店 店铺 商店
  product: 产品 商品
  category: 类别 品类 类目 分类
  type: 类型
  brand: 品牌
  customer: 客户 顾客
  user: 用户
  segment: 客群
  supplier: 供应商
  plant: 工厂
  warehouse: 仓库
  department: 部门
  team: 团队
  employee: 员工
  rep: 销售员 业务员
  status: 状态
  priority: 优先级
  gender: 性别
  device: 设备
  platform: 平台
  campaign: 活动
  carrier: 承运商 航空公司 航司
  origin: 出发地 始发地
  destination: 目的地
  payment method: 支付方式 付款方式
ROWS:
  orders: 订单 单
  rows: 行 记录
  transactions: 交易
  tickets: 工单
  flights: 航班
  requests: 请求
  invoices: 发票
  events: 事件
  trips: 行程
  bookings: 预订
  sessions: 会话
  signups: 注册
STATE:
  returned: 退货
  refunded: 退款
  cancelled: 取消
  late: 迟到 逾期
  delayed: 延误
  churned: 流失
  failed: 失败
  error: 错误
  complaint: 投诉
  fraud: 欺诈
  escalated: 升级
# How a column's name may end. These are not read in questions.
ENDING:
  rate: 率 占比 比例 比重 百分比
  price: 价
  amount: 额
  count: 数 量
  duration: 天数 时间 周期 分钟数 秒数
  average: 均值 平均值
  id: 编号 单号 编码 代码 序号 工号 学号 账号 号 id
  name: 名称 姓名 名
  year: 年份 年度
  month: 月份
  quarter: 季度
  level: 等级 级别
