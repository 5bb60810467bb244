# What stands in for row-level data in a report that leaves it out.
withheld.label: "single rows"
withheld.rows: "One or a few single rows account for part of the change; their details are left out"
withheld.error: "The error is left out, since it may quote a row"
withheld.filter: "… (the condition is left out)"
withheld.filtered: "An edit added a filter. Its condition is left out, since it may name a row."
withheld.filtered.step: "An edit added a filter to step {steps}. Its condition is left out, since it may name a row."
withheld.reason: "the reason is left out."
withheld.differences: "The comparison is left out, since it may name single rows."
