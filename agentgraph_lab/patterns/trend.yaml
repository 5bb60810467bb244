name: trend
domain: general
trigger: How has a metric developed over time? Is it growing, is it seasonal, when did it turn?
reader: trend
parameters: [metric, time, period, grain, focus, dimensions, where, now]
guide: >-
  "grain" is hour, day, week, month, quarter or year. "focus" is direction, turn or season. It does not forecast.
steps:
  - name: series
    type: SqlQuery
    uses: trend_series
    rule: trend_series
    title: trend.series.title
    why: trend.series.why
