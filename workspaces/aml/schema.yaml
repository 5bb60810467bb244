# All of the data is synthetic: simulation.py made it.
version: 1
tables:
  transfers:
    description: One row for each transfer between two accounts.
    synonyms: [payments, transactions, 转账, 交易]
    key: [transfer_id]
    time: booked_at
    columns:
      from_account: {synonyms: [sender, payer, 付款账户]}
      to_account: {synonyms: [receiver, payee, 收款账户]}
      amount: {role: measure, synonyms: [金额]}
  accounts:
    description: One row for each account. Tracing and screening do not use its kind.
    synonyms: [账户]
    key: [account]
    columns:
      kind: {role: dimension, synonyms: [类型]}
graph:
  nodes:
    - {label: Account, table: accounts, id: account, properties: {kind: kind}, colour: "#4c78a8"}
  edges:
    - type: TRANSFER
      table: transfers
      source: {label: Account, id: from_account}
      target: {label: Account, id: to_account}
      time: booked_at
      amount: amount
      properties: {transfer_id: transfer_id}
