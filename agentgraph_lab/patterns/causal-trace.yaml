name: causal-trace
domain: general
trigger: What is the root cause of a metric's move? Trace it upstream through the causal graph.
reader: causal
parameters: [metric, time, period, baseline, dimensions, where, now, suspect]
guide: >-
  Only for a listed metric that has known causes, for which it is the best choice. Give the metric by its name.
steps:
  - name: overall
    type: SqlQuery
    uses: overall
    rule: causal_overall
    title: change.overall.title
    why: change.overall.why
  - name: symptom
    type: SqlQuery
    uses: causal_check
    rule: causal_symptom
    after: [overall]
    title: causal.symptom.title
    why: causal.symptom.why
