# Steps: a title, and why the step is there.
what_if.sample.title: "Some rows"
what_if.sample.why: "Look at the numbers in some rows, for a column that is exact arithmetic on others."
what_if.identities.title: "Do the formulas hold?"
what_if.identities.why: "Test each formula on every row. One that fails anywhere is not used."
what_if.scenario.title: "Baseline and scenario"
what_if.scenario.why: "Compute each metric as it is, and again with the changes carried through the formulas."

# Verdicts on steps.
what_if.sample.found: "Formulas to test: {count}."
what_if.sample.none: "No other column is computed from those that change."
what_if.sample.unneeded: "No column changes, so no formula between columns is needed."
what_if.identities.reason: "Formulas that hold and carry the change: {count}."

# Reading the question.
run.reading.changes: "scenario: {changes}"
what_if.ask.change: "What should change, and by how much? Ask again, as in “What if price rose 10%?”."
what_if.ask.subject: "Which quantity changes in “{clause}”?"
what_if.ask.start: "In “{clause}”, the rows do not all start from the first figure. What should change?"
what_if.ask.size: "Which way and by how much, in “{clause}”? Choose, or reply as in “up 3%” or “to 20”."
what_if.ask.periods: "A scenario covers one period, and the question names several. Ask about each."
what_if.ask.unused: "A scenario gives totals for one period, so it cannot use “{word}”. Ignore it, or ask again without it."
what_if.ask.whole: "{metric:capital} can only be changed as a whole. Put the condition first, as in “In the West, what if …”, or change one of its columns."
what_if.unit_assumed: "{column} is taken to be in {unit}."
label.what_if.unit_assumed: "unit assumed"

# The answer.
what_if.effect.up: "{metric:capital} would be {after} instead of {before}, up {difference}."
what_if.effect.down: "{metric:capital} would be {after} instead of {before}, down {difference}."
what_if.effect.up.relative: "{metric:capital} would be {after} instead of {before}, up {difference} ({relative})."
what_if.effect.down.relative: "{metric:capital} would be {after} instead of {before}, down {difference} ({relative})."
what_if.effect.same: "{metric:capital} would stay at {before}."
what_if.effect.undefined: "{metric:capital} cannot be compared, since one side has no value."
what_if.no_link: "No formula links the change ({changes}) to {metric}, so its effect is unknown, and none is estimated. If there is one, define {metric} by it in a workspace."
what_if.no_links: "No formula links this to any other metric, so no further effect is estimated."
what_if.unreachable: "{metric:capital} cannot be computed for these rows: it uses a table that lacks the filter's columns or a date."
what_if.no_rows: "No rows match, so there is nothing to change."
what_if.nothing_to_measure: "No metric can be computed for these rows: each uses a table that lacks the filter's columns or a date."
what_if.held: "Held fixed: {held}. This is arithmetic on past rows, in which nothing reacts to the change."
what_if.held.rest: "All else is held fixed: this is arithmetic on past rows, in which nothing reacts to the change."
what_if.held.drop: "The lost rows are simply removed: none of their volume moves elsewhere, and all other rows and tables stay as they are."

# Caveats.
what_if.identity: "{column} = {formula} holds, up to rounding, in all {tested} rows tested, so {column} follows the change."
what_if.identity.gaps: "In {untested} rows a value is missing, and {column} stays as it is."
what_if.identity.fails: "{column} = {formula} holds in only {matching} of {tested} rows, so it is not used."
what_if.formulas: "From the workspace: {formulas}."
what_if.numerator: "The ratio is taken to move through {top}, while {whole} does not react."
what_if.idle: "No formula links {column} to {metrics}, so that change has no part in the figure."

what_if.chart: "{metric:capital} under the scenario"
what_if.chart.baseline: "as it is"
what_if.chart.scenario: "scenario"
what_if.level: "{metric} is a level, so it is averaged over the dates, not summed over time."
