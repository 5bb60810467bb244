name: what-if
domain: general
trigger: What would a metric be if a price, a cost or a rate were different, or some rows were lost?
reader: what_if
parameters: [changes, outcomes, metric, time, period, where, now]
guide: >-
  "changes" is a list of {"column" or "metric", "by" (0.1 for 10% up) or "add" or "to", "where"}, or of {"drop": condition}. "outcomes" lists metrics.
steps:
  - name: sample
    type: SqlQuery
    uses: what_if_sample
    rule: what_if_sample
    row_level: true
    title: what_if.sample.title
    why: what_if.sample.why
