# Fixed English that readers and rules use as labels and choices. `phrases` are taken wherever they
# stand, and `words` only in a reader's label, since a value may be spelt the same.
phrases:
  the rest: 其余
  everything else: 其余部分
  ignore this word: 忽略这个词
  ignore it: 忽略
  use all rows: 使用全部行
  all rows: 全部行
  single rows: 单行数据
  all columns: 所有列
  all of these at once: 同时满足以上条件
  yes, count the rows: 是，按行计数
  compare with the period before: 与上一期比较
  Go on without this step: 跳过此步骤继续
  the average: 平均值
  the total: 总和
  number of rows: 行数
  other rows: 其余行
  small groups: 样本较少
  missing values: 缺失值
  repeated ids: 编号重复
  no rows: 没有数据
  no values: 没有数值
  too short: 时间太短
  no forecast: 不做预测
  nothing unusual: 未见异常
  incomplete period: 周期不完整
  season not tested: 未检验季节性
  step or slope: 突变或渐变
  no turning point: 没有拐点
  largest groups only: 仅最大的分组
  broad change: 普遍变化
  unusual against history: 历史上少见
  usual against history: 历史上常见
  no cause found: 未找到原因
  association only: 仅为关联
  set aside: 未予考察
  formula found in the data: 数据中的公式
  held fixed: 保持不变
  calendar: 日历因素
  weekends: 周末
  weekdays: 工作日
  cause not checked: 未检查的原因
  column follows the period: 随时期改变的列
  columns not searched: 未搜索的列
  estimated contributions: 贡献为估计值
  few rows: 行数较少
  formula not used: 未采用的公式
  formulas used: 采用的公式
  left out by an edit: 因编辑而排除
  left out: 已排除
  like for like: 同口径比较
  metric cannot be split: 指标无法拆解
  mix not checked: 未检查构成
  no formula: 没有公式
  no scenario: 没有情景
  cause or effect: 因果方向
  partial overlap: 部分重叠
  partial search: 搜索不完整
  possible renaming: 可能改了名称
  see also: 另见
  short period: 时间太短
  spelling changed: 写法改变
  spellings differ: 写法不一
words:
  second: 秒
  minute: 分钟
  hour: 小时
  day: 日
  week: 周
  month: 月
  quarter: 季度
  half: 半年
  year: 年
  seconds: 秒
  minutes: 分钟
  hours: 小时
  days: 天
  weekday: 星期
  highest: 最高
  lowest: 最低
  rise: 上升
  fall: 下降
  change: 变化
  spike: 激增
  dip: 骤降
  change: 变化
  plan: 计划
  latest: 最新
  earliest: 最早
  rows: 行
