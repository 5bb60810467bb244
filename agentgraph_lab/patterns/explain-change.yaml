name: explain-change
domain: general
trigger: Why did a metric rise, fall, drop, spike or change, or miss its plan or forecast?
reader: change
parameters: [metric, time, period, baseline, expected, dimensions, where, now]
guide: >-
  "expected" is a plan or forecast to compare with, in place of a baseline.
steps:
  - name: overall
    type: SqlQuery
    uses: overall
    rule: overall
    title: change.overall.title
    why: change.overall.why
  - name: history
    type: SqlQuery
    uses: history
    rule: history
    needs: [baseline]
    after: [overall]
    title: change.history.title
    why: change.history.why
  - name: over_time
    type: SqlQuery
    uses: over_time
    rule: over_time
    needs: [baseline]
    after: [overall]
    title: change.over_time.title
    why: change.over_time.why
  - name: quality
    type: SqlQuery
    uses: quality
    rule: quality
    needs: [baseline]
    after: [overall]
    title: change.quality.title
    why: change.quality.why
  - name: checks
    type: Aggregate
    uses: checks
    rule: checks
    after: [overall, over_time, quality]
    title: change.checks.title
    why: change.checks.why
