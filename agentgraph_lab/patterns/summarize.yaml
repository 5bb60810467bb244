name: summarize
domain: general
trigger: How many, how much, which is highest or lowest, by group; list rows; describe the data; is anything wrong or unusual?
reader: summarize
parameters:
  [metric, also, dimensions, order, limit, within, having, columns, sort, describe, unusual,
   time, period, where, now]
steps:
  - name: summary
    type: SqlQuery
    uses: summary_figures
    rule: summary_figures
    needs: [metric]
    title: summary.figures.title
    why: summary.figures.why
  - name: listing
    type: SqlQuery
    uses: summary_rows
    rule: summary_rows
    needs: [columns]
    row_level: true
    title: summary.rows.title
    why: summary.rows.why
  - name: description
    type: SqlQuery
    uses: summary_columns
    rule: summary_columns
    needs: [describe]
    title: summary.columns.title
    why: summary.columns.why
  - name: column_check
    type: SqlQuery
    uses: summary_columns
    rule: summary_quality
    needs: [unusual]
    title: summary.columns.title
    why: summary.quality.why
