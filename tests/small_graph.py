"""A synthetic graph, small enough to check by eye, with the awkward cases in it."""

import pandas as pd

HOSTILE = "x'}) DETACH DELETE n //\"\\u0027`\n;--"
SCHEMA = """
graph:
  nodes:
    - {label: Account, table: accounts, id: account, name: holder, properties: {type: kind}}
    - {label: Account, colour: teal}
    - {label: Device, table: logins, id: lower(device), name: model}
    - {label: Device, table: logins, id: lower(device), name: device, properties: {os: os}}
  edges:
    - type: PAID
      table: payments
      source: {label: Account, id: payer}
      target: {label: Account, id: payee}
      time: paid_at
      amount: eur
      properties: {channel: channel}
    - type: USED
      table: logins
      source: {label: Account, id: account}
      target: {label: Device, id: lower(device)}
      where: ok
    - type: FAILED_ON
      table: logins
      source: {label: Account, id: account}
      target: {label: Device, id: lower(device)}
      where: not ok and os = 'none'
"""


def tables():
    """1 pays 2 twice, 2 pays 3, 3 pays 1 and itself, 2 pays the unlisted 9. Nobody pays 4."""
    payments = [
        (1, 2, 10.0, "2024-01-01 09:00", "web"),
        (1, 2, 20.0, "2024-01-03 09:00", "app"),
        (2, 3, 25.0, "2024-01-04 09:00", "web"),
        (3, 1, 5.0, "2024-01-05 09:00", "web"),
        (3, 3, 1.0, "2024-01-06 09:00", "app"),
        (2, 9, 2.0, "2024-01-02 09:00", "web"),
    ]
    logins = [
        (1, "D1", "Pixel", "android", True),
        (2, "d1", None, "android", True),
        (3, "1", None, "ios", True),
        (3, HOSTILE, None, "ios", True),
        (4, "d1", None, "android", False),
        (4, None, None, None, True),
    ]
    return {
        "accounts": pd.DataFrame(
            {"account": [1, 2, 3, 4], "holder": ["Ann", "Bo", "Cy", "Di"], "kind": list("ppbp")}
        ),
        "payments": pd.DataFrame(payments, columns=["payer", "payee", "eur", "paid_at", "channel"]),
        "logins": pd.DataFrame(logins, columns=["account", "device", "model", "os", "ok"]),
    }


def workspace(folder, schema=SCHEMA):
    folder.mkdir(exist_ok=True)
    for name, frame in tables().items():
        frame.to_parquet(folder / f"{name}.parquet")
    sources = "".join(f"  {name}: {name}.parquet\n" for name in tables())
    (folder / "workspace.yaml").write_text(f"sources:\n{sources}")
    (folder / "schema.yaml").write_text(schema)
    return folder
