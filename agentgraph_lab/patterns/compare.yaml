name: compare
domain: general
trigger: Is a metric higher, lower, better or worse in one group than in another, or do the groups differ?
reader: compare
parameters: [metric, groups, across, time, period, dimensions, where, now]
guide: >-
  "groups" is a list of two SQL conditions, or one to set against the rest. Or "across" is a column whose values are all compared.
steps:
  - name: group_sums
    type: SqlQuery
    uses: compare_sums
    rule: compare_sums
    title: compare.sums.title
    why: compare.sums.why
