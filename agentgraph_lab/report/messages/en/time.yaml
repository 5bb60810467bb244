unit.second: second
unit.seconds: seconds
unit.minute: minute
unit.minutes: minutes
unit.hour: hour
unit.hours: hours
unit.day: day
unit.days: days
unit.week: week
unit.weeks: weeks
unit.month: month
unit.months: months
unit.quarter: quarter
unit.quarters: quarters
unit.year: year
unit.years: years
unit.period: period

time.minute: "{clock}"
time.hour: "{clock} on {day} {month}"
time.day: "{day} {month}"
time.week: "the week of {day} {month}"
time.month: "{month} {year}"
time.quarter: "Q{quarter} {year}"
time.year: "{year}"
time.in: "in {period}"
time.on: "on {period}"
time.at: "at {period}"
time.range: "{first} to {last}"
time.days: "{days} {month}"
time.list: "{times}"
time.many: "{count} {units} between {first} and {last}"

month.1: January
month.2: February
month.3: March
month.4: April
month.5: May
month.6: June
month.7: July
month.8: August
month.9: September
month.10: October
month.11: November
month.12: December

count.1: one
count.2: two
count.3: three
count.4: four
count.5: five
count.6: six
count.7: seven
count.8: eight
count.9: nine
