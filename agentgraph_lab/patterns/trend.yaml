name: trend
domain: general
trigger: How has a metric developed over time? Is it growing, is it seasonal, when did it turn?
reader: trend
parameters: [metric, time, period, grain, focus, dimensions, where, now]
steps:
  - name: series
    type: SqlQuery
    uses: trend_series
    rule: trend_series
    title: trend.series.title
    why: trend.series.why
