# Tag, then English, then the Chinese words for it. A word has one entry; `phrases.py` and
# `sentences.py` give it its sense by what stands around it.
FILLER:
  "": >-
    了 吗 啊 呀 吧 嘛 请 请问 帮我 帮忙 麻烦 给我 告诉我 我 我们 咱们 想 想知道 知道 看 看看 看下 查看 查 查询 查一下
    一下 分析 统计 汇总 计算 算 求 显示 展示 给出 画出 绘制 可以 能否 是否 是不是 有没有 有无 有 存在 出现 发生 呈现
    在 于 中 里 内 当中 之中 期间 以内 方面 情况 表现 这么 那么 如此 这样 那 这 这个 这些 这份 这张 该 很 非常 特别 太 更
    突然 明显 显著 大幅 大幅度 急剧 略有 有所 一直 持续 不断 到底 究竟 主要 关键 整体 总体 全部 所有 都 也 还 又 就 则 一个
    进行 来 来看 来说 而言 数据 数据集 表 表格 指标 只 只看 仅 仅看 仅限 针对 关于 来自 从 自 自从 得 正在 已经 公司 目前 现在 当前 水平
    如何 怎样 怎么样 什么样 多大 啥 将 把 被 做 换成 改成 改为 再 拆分 细分 分组 划分 拆解
OF: {of: 的 之}
IS: {is: 是 为 等于 =}
WHAT: {what: 什么}
APART: {each: 分别 各自}
ABOUT: {what about: 呢}
AND: {and: 和 与 跟 同 及 以及 、 且 并且 而且 同时}
OR: {or: 或 或者 还是}
TO: {to: 到 至 ~ - — –}
BETWEEN: {between: 之间 间}
TOWARD: {"on": 对 对于}
WHY:
  why: >-
    为什么 为何 为啥 怎么 怎么会 怎么回事 咋 原因 什么原因 根因 根本原因 缘故 解释 归因 导致 造成 引起 引发 追溯 排查 诊断
    背后 怎么了 发生了什么 拖累 拉低 拉动 贡献
CHANGE:
  rise: 增加 增长 上升 上涨 提高 提升 升高 增多 变多 变高 变大 变长 走高 攀升 涨 升 回升 上调 增大 上扬 调高 延长
  spike: 激增 暴涨 猛增 飙升 突增 骤增 暴增 大涨 大增
  fall: 下降 减少 下跌 降低 下滑 变少 变低 变小 变短 走低 回落 跌 降 掉 萎缩 缩水 下调 减小 调低 缩短 削减
  plunge: 暴跌 骤降 锐减 大跌 骤减 突降
  change: 变化 变动 改变 波动 变
  worsen: 恶化 变差
  improve: 改善 好转 变好
  double: 翻倍 翻番 翻一番 加倍
  halve: 减半
LEVEL:
  higher: 高 多 大 长 偏高 过高 较高 贵
  lower: 低 少 小 短 偏低 过低 较低 便宜
  better: 好
  worse: 差
MOST:
  highest: 最高 最大 最多 最长 最贵 最常见 最严重
  lowest: 最低 最小 最少 最短 最便宜
  best: 最好 最佳
  worst: 最差
TOP: {top: 前 排名前 排前 top, bottom: 倒数 排名后}
RANK: {ranked: 排名 排行 排行榜 排序 从高到低 降序}
AGGREGATE:
  average: 平均 平均值 均值 平均数
  median: 中位数 中值
  stddev: 标准差
  total: 总 总计 合计 总和 总共 一共 共 总额 总量 之和
  maximum: 最大值 最高值 峰值
  minimum: 最小值 最低值
  average daily: 日均 日平均 平均每天 平均每日
  average weekly: 周均 平均每周
  average monthly: 月均 平均每月 平均每个月
COUNT: {number: 数 量 数量 个数 数目 总数 笔数 次数 条数 人数}
RATE: {rate: 率}
SHARE: {share: 占比 比例 比重 比率 份额 百分比}
MINUS: {minus: 减 减去}
OVER: {divided by: 除以}
HOWMANY: {how many: 多少 几}
PIECE: {"": 个 名 位 家 种 款 条 笔 件 项 次 张 类 号 元 块 岁}
WHICH: {which: 哪 哪个 哪些 哪一个 哪家 哪种 哪类 哪款 哪位 哪条 哪几个 谁}
BY: {by: 按 按照 根据 依据 分 各 各个 不同}
EACH: {per: 每 每个 每一个 每位 每家 每种 每笔 每条}
UNIT:
  hour: 小时
  day: 天 日
  week: 周 星期
  month: 月 月份 月度
  quarter: 季度 季
  year: 年 年份 年度
  day of week: 星期几 周几
  minute: 分钟
  second: 秒
GROUP: {by day: 逐日, by week: 逐周, by month: 逐月, by year: 逐年 历年}
VALUE: {weekends: 周末, weekdays: 工作日}
REST: {the other: 其他 其它 其余 别的}
EXCEPT: {excluding: 不含 不包括 不包含 排除 剔除 除了 除 除去 不算 不是 不为 不等于 非 !=}
OUTSIDE: {excluding: 以外 之外 外 除外}
WITHOUT: {without: 没有 失去 去掉 关闭 关掉 停售 砍掉 丢掉}
NOT: {not: 不 没 未}
BOUND:
  ">": 大于 超过 高于 多于 超出 >
  "<": 小于 低于 少于 不足 不到 <
  ">=": 至少 不低于 不少于 不小于 大于等于 >= ≥
  "<=": 至多 不超过 不高于 不大于 小于等于 <= ≤
ONWARD: {">=": 以上 及以上, "<=": 以下 及以下}
EMPTY: {is missing: 为空 是空的, is present: 不为空 非空, "< 0": 为负 是负的 为负数}
SINCE: {since: 以来 至今 起, after: 之后 以后 后, before: 之前 以前}
THAN: {than: 比 较 相比于 相较于 相对于 相对 比起}
COMPARE: {compare: 比较 对比 相比 比一比 vs vs. versus}
DIFFER: {differ: 差异 区别 差别 差距 不一样 一样 相差 有何不同 有什么不同 有不同}
BASE:
  year on year: 同比 比去年同期 较去年同期
  compared with the previous period: 环比
  than usual: 比平时 比往常 比平常
PLAN:
  plan: 计划
  target: 目标
  budget: 预算
  forecast: 预测值 预期
MISS: {miss: 未达到 没达到 没有达到 未完成 没完成 没有完成 未达成 不及, miss the target: 未达标 没达标 不达标 没有达标}
RECENT: {recently: 最近 近期 近来}
TREND:
  trend: 趋势 走势 变化趋势 发展趋势 随时间 随时间变化 随时间的变化 走向 增长趋势
  seasonality: 季节性 周期性 季节规律 季节性规律 淡旺季
  weekly pattern: 周规律 周内规律
  turning points: 拐点 转折点 突变点
  forecast: 预测
WHEN: {when: 什么时候 何时}
START: {start to: 开始}
FACTORS: {factors: 因素 影响因素 驱动因素 变量 特征 因子}
AFFECT: {affect: 影响 决定 驱动}
DEPEND: {depend on: 取决于 受 受到}
LINKED: {related: 相关 有关 关系 关联 相关性 有关系}
IF: {if: 如果 假如 假设 假定 要是 若 倘若 假若 如若}
WOULD: {would: 会 将会 的话 变成多少}
LIST: {list: 列出 列举 找出 明细}
WHOLE:
  what stands out: 异常 异常值 离群值 不寻常 反常 有什么问题 有问题 不对劲 值得注意
  describe: 描述 概况 概览 总览 介绍 概述
  missing values: 缺失值 空值
  distribution of: 分布
