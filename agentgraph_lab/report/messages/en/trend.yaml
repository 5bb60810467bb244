# Steps: a title, and why the step is there.
trend.series.title: "{metric:capital} by {grain}"
trend.series.why: "Measure {metric} in each {grain}."
trend.coverage.title: "Dates with data"
trend.coverage.why: "Count the whole table's rows over time, to tell a true zero from a gap or an unfinished period."
trend.by_group.title: "By {dimensions}"
trend.by_group.why: "Measure {metric} over time in each of the largest groups."
trend.by_month.title: "Month by month"
trend.by_month.why: "Measure {metric} in each month, to test for a yearly season."
trend.by_day.title: "Day by day"
trend.by_day.why: "Measure {metric} on each day, to test for a weekly pattern."
trend.by_hour.title: "Hour by hour"
trend.by_hour.why: "Measure {metric} in each hour, to test for a pattern over the day."
trend.points.title: "Comparable points"
trend.points.why: "Leave out incomplete periods and gaps, and bring totals to the same number of days."
trend.seasons.title: "Seasons"
trend.seasons.why: "Test each cycle that the data spans often enough, with the trend taken out."
trend.course.title: "Slope, steps and spikes"
trend.course.why: "Find the simplest line that describes the points, allowing for noise that carries over from one to the next."

# Verdicts on steps.
trend.series.reason: "There are rows in {count} {units}."
trend.points.reason: "Of {count} {units}, {used} can be compared."
trend.seasons.reason.found: "There is a pattern over {cycles}."
trend.seasons.reason.none: "No cycle stands out from the noise."
trend.seasons.reason.untested: "The data spans too few cycles to test any."

# Reading the question.
run.reading.grain: "per {grain}"
trend.no_time: "{table} has no date or time, so it has no trend. Pass time as an SQL expression."
trend.no_comparison: "A trend follows one metric through one period, so it cannot compare with “{phrase}”. Ignore that, or ask why the metric changed."
trend.coarser: "The data cannot be shown for each {asked} over this period, so it is shown for each {used}."
label.trend.coarser: "coarser grain"

# The answer.
trend.subject.total: "{metric} per {unit}"
trend.subject.level: "{metric}"
trend.overall.rise: "{subject:capital} rose from about {before} to {after} between {start} and {end}, by {change} each {unit} (95% interval {low} to {high})."
trend.overall.fall: "{subject:capital} fell from about {before} to {after} between {start} and {end}, by {change} each {unit} (95% interval {low} to {high})."
trend.overall.level: "{subject:capital} shows no clear trend or lasting step between {start} and {end}. It averages about {before}, and any slope lies between {low} and {high} each {unit} (95% interval)."
trend.overall.broken: "{subject:capital} went from about {before} to {after} between {start} and {end}."
trend.piece.step.up: "It stepped up from {before} to {after}, starting with {end}."
trend.piece.step.down: "It stepped down from {before} to {after}, starting with {end}."
trend.piece.shift.up: "Its course shifted up by {change}, starting with {end}."
trend.piece.shift.down: "Its course shifted down by {change}, starting with {end}."
trend.piece.rise: "From {start} to {end} it rose by {change} each {unit} (95% interval {low} to {high})."
trend.piece.fall: "From {start} to {end} it fell by {change} each {unit} (95% interval {low} to {high})."
trend.beside.rise: "Apart from that, it rose by {change} each {unit} (95% interval {low} to {high})."
trend.beside.fall: "Apart from that, it fell by {change} each {unit} (95% interval {low} to {high})."
trend.piece.level: "From {start} to {end} it had no clear slope."
trend.spike: "{start:capital} stands apart, at {after} against a usual {before}."
trend.spike.item: "{start} ({after} against a usual {before})"
trend.spikes.passed: "Standing apart, with no lasting change: {items}."
trend.spikes.many: "{count} {units} stand apart from those around them, most of all {items}."
trend.spikes.latest: "It is too soon to tell a spike from a new level in {items}."
trend.extremes: "{subject:capital} was highest at {after} ({peak}) and lowest at {before} ({trough})."
trend.turn.none: "There is no one date at which it began: the slope runs through the whole period."
trend.turn.never.up: "No lasting rise was found."
trend.turn.never.down: "No lasting fall was found."
trend.too_short: "Too few complete {units} ({count}) are left to tell a trend from noise. Ask for a finer grain or a longer period."
trend.empty: "There is no value of {metric} in these rows."
trend.no_forecast: "This tool does not forecast. What follows describes the past, which need not continue."

trend.group.rise: "{group} rose from about {before} to {after}, by {change} each {unit} ({low} to {high})."
trend.group.fall: "{group} fell from about {before} to {after}, by {change} each {unit} ({low} to {high})."
trend.group.level: "{group} stays around {before}."
trend.group.steps: "{group} went from about {before} to {after}, with a new level from {dates}."
trend.group.turns: "{group} went from about {before} to {after}, changing course around {dates}."
trend.groups.more: "Also moving: {groups}."
trend.groups.level: "There is no clear trend in {groups}."
trend.groups.short: "There are too few points for {groups}."

trend.season.year: "Over {cycles} years, {metric} has a yearly season: highest in {peak} (about {after}) and lowest in {trough} ({before})."
trend.season.week: "Day by day, {metric} has a weekly pattern: highest on {peak} (about {after}) and lowest on {trough} ({before})."
trend.season.week.plateau: "Day by day, {metric} has a weekly pattern: near its high of about {after} on most days, and lowest on {trough} ({before})."
trend.season.day: "Hour by hour, {metric} has a pattern over the day: highest from {peak} (about {after}) and lowest from {trough} ({before})."
trend.season.none: "No pattern over {cycle} stands out from the noise in {metric}."
trend.season.untested.year: "A yearly season cannot be tested: that takes two full years, by month or quarter."
trend.season.untested.week: "A weekly pattern cannot be tested: that takes three weeks of daily data."
trend.season.untested.day: "A pattern over the day cannot be tested: that takes three days of data with times of day."
trend.cycle.year: "the year"
trend.cycle.week: "the week"
trend.cycle.day: "the day"

# Caveats.
trend.left_out.incomplete: "Left out as incomplete: {when}."
trend.left_out.gap: "Left out, since the table has a gap there: {when}."
trend.left_out.empty: "There is no value for {when}."
trend.scaled: "Totals are scaled to a {unit} with the average number of days."
trend.largest_groups: "At most the {count} groups with the most rows are followed. Edit the limit of {step} for more."
trend.rival.step: "A step in level would describe these points about as well."
trend.rival.slope: "A gradual change would describe these points about as well as a step."
trend.maybe_season: "With under two years of data, a lasting change cannot be told from a yearly season."

# Charts.
trend.chart.total: "{metric:capital} per {unit}"
trend.chart.level: "{metric:capital} by {unit}"
trend.chart.groups: "{subject:capital}, by {dimensions}"
trend.chart.groups.largest: "{subject:capital}, by {dimensions} (the {count} largest)"
trend.chart.year: "Usual {metric} through the year"
trend.chart.week: "Usual {metric} on each weekday"
trend.chart.day: "Usual {metric} in each hour of the day"
trend.legend.fitted: "fitted course"
trend.legend.marked: "stands apart"
trend.legend.left_out: "left out"

trend.time.minute: "{clock} on {day} {month}"
trend.time.day: "{day} {month} {year}"
trend.time.week: "the week of {day} {month} {year}"
trend.quarter: "Q{quarter}"
trend.weekday.0: Mondays
trend.weekday.1: Tuesdays
trend.weekday.2: Wednesdays
trend.weekday.3: Thursdays
trend.weekday.4: Fridays
trend.weekday.5: Saturdays
trend.weekday.6: Sundays
trend.short.weekday.0: Mon
trend.short.weekday.1: Tue
trend.short.weekday.2: Wed
trend.short.weekday.3: Thu
trend.short.weekday.4: Fri
trend.short.weekday.5: Sat
trend.short.weekday.6: Sun
trend.short.month.1: Jan
trend.short.month.2: Feb
trend.short.month.3: Mar
trend.short.month.4: Apr
trend.short.month.5: May
trend.short.month.6: Jun
trend.short.month.7: Jul
trend.short.month.8: Aug
trend.short.month.9: Sep
trend.short.month.10: Oct
trend.short.month.11: Nov
trend.short.month.12: Dec
