name: drivers
domain: general
trigger: What drives, predicts, affects or is associated or correlated with a metric?
reader: drivers
parameters: [metric, factors, time, period, dimensions, where, now]
guide: >-
  "factors" lists the columns asked about, if any. It finds associations, not causes.
steps:
  - name: factor_sums
    type: SqlQuery
    uses: drivers_sums
    rule: drivers_sums
    title: drivers.sums.title
    why: drivers.sums.why
