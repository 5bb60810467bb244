name: fund-flow
domain: finance
trigger: Where did an account's money go or come from? Trace funds, or screen accounts for money laundering patterns.
reader: funds
parameters: [accounts, to, screen, direction, period, steps, amount, motifs, exclude, counterparties, onward, hops, top, where, now, edge_types, properties]
guide: >-
  Only for transfers between accounts. `accounts` lists the ids to trace; without it, all are screened.
  `direction` is forward, backward or both. `amount` is [least, most] of a transfer, either may be null; `steps` is the same for numeric time.
  With `onward`, period, amount and `counterparties` pick money that the accounts received (forward) or sent (backward).
  `hops` limits how far money is followed, and `top` how many leads are told. `motifs` picks among cycle, scatter_gather, fan_in, fan_out, pass_through, structuring.
steps:
  - name: round_1
    type: PatternMatch
    uses: fund_round
    rule: fund_round
    needs: [accounts]
    row_level: true
    title: funds.round.first.title
    why: funds.round.first.why
  - name: normal
    type: GraphAlgorithm
    uses: fund_normal
    rule: fund_screen
    params: {edge_types: $edge_types, properties: $properties}
    needs: [screen]
    title: funds.normal.title
    why: funds.normal.why
